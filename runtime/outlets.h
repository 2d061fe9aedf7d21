// A node's output ports: they turn what it emits into messages, and wake the readers.
#pragma once

#include <memory>
#include <vector>

#include "runtime/close_relay.h"
#include "runtime/edge.h"

namespace nostos {

class Outlets {
 public:
  explicit Outlets(std::size_t ports) : ports_(ports) {}

  /// The reader hears the port's heartbeat at once, and everything from then on.
  void connect(std::size_t port, Edge& edge, std::shared_ptr<Node> reader);
  void disconnect(const Node& reader);

  /// The newest batch waits for the heartbeat that `send` gives it.
  void add(std::size_t port, Batch batch, const Origin& origin);
  void close(Close close);
  void send(Time heartbeat, const Origin& origin, bool reportSourceTime);
  void sendBarrier(const std::shared_ptr<const Barrier>& barrier);

  void persist(Archive& archive);

 private:
  struct Link {
    /// The reader owns it.
    Edge* edge;
    std::shared_ptr<Node> reader;
  };
  struct Port {
    std::vector<Link> links;
    Batch newest;
    CloseRelay relay;
    Time heartbeat = kBeginning;
    Time sourceTime = kBeginning;
  };

  static void deliver(Port& port, Time heartbeat, const Origin& origin, bool force, bool moreComing);

  std::vector<Port> ports_;
};

}  // namespace nostos
