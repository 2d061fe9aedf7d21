// A node's output ports: they turn what it emits into messages, and wake the readers.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/close_relay.h"
#include "runtime/edge.h"

namespace nostos {

class ReaderNode;

class Outlets {
 public:
  struct Link {
    std::shared_ptr<ReaderNode> reader;
    /// The reader's port.
    std::size_t input;
  };
  using Links = std::vector<Link>;

  explicit Outlets(std::size_t ports) : ports_(ports) {}

  /// The reader hears the port's heartbeat at once, and everything from then on.
  void connect(std::size_t port, Link link);
  void disconnect(const Node& reader);
  /// Any thread.
  std::shared_ptr<const Links> linksOfFirstPort() const;

  /// The newest batch waits for the heartbeat that `send` gives it.
  void add(std::size_t port, Batch batch, const Origin& origin);
  void close(Close close);
  void send(Time heartbeat, const Origin& origin, bool reportSourceTime);
  void sendBarrier(const std::shared_ptr<const Barrier>& barrier);

  void persist(Archive& archive);

 private:
  struct Port {
    Links links;
    Batch newest;
    CloseRelay relay;
    Time heartbeat = kBeginning;
    Time sourceTime = kBeginning;
  };

  static void deliver(Port& port, Time heartbeat, const Origin& origin, bool force, bool moreComing);
  void publishLinks();

  std::vector<Port> ports_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Links> published_ = std::make_shared<const Links>();
};

}  // namespace nostos
