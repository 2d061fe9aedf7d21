#include "runtime/outlets.h"

#include <algorithm>
#include <thread>

#include "runtime/node.h"

namespace nostos {
namespace {

/// Up to this many rows, a hop to another thread costs more than the work.
constexpr std::size_t kSmallBatch = 256;
constexpr std::size_t kLongQueue = 256;

/// Credits bound the chunks in flight, but one chunk can make any number of batches, as in a large join. Readers are
/// downstream, so they never wait for us in turn.
void waitForBusyReader(const Edge& edge, const Node& reader) {
  while (edge.size() > kLongQueue && reader.activeElsewhere())
    std::this_thread::sleep_for(std::chrono::microseconds(100));
}

}  // namespace

void Outlets::connect(std::size_t port, Edge& edge, std::shared_ptr<Node> reader) {
  Port& from = ports_[port];
  edge.push(std::make_shared<const Message>(Message{.heartbeat = from.heartbeat, .origin = {from.sourceTime}}));
  reader->wake(false);
  from.links.push_back({&edge, std::move(reader)});
}

void Outlets::disconnect(const Node& reader) {
  for (Port& port : ports_) std::erase_if(port.links, [&](const Link& link) { return link.reader.get() == &reader; });
}

void Outlets::add(std::size_t port, Batch batch, const Origin& origin) {
  Port& to = ports_.at(port);
  if (batch.empty()) return;
  if (!to.newest.empty()) deliver(to, kBeginning, origin, false, true);
  to.newest = std::move(batch);
}

void Outlets::close(Close close) {
  for (Port& port : ports_) port.relay.add(close);
}

void Outlets::send(Time heartbeat, const Origin& origin, bool reportSourceTime) {
  for (Port& port : ports_) {
    deliver(port, heartbeat, origin, reportSourceTime && origin.sourceTime != port.sourceTime, false);
  }
}

void Outlets::deliver(Port& port, Time heartbeat, const Origin& origin, bool force, bool moreComing) {
  Batch batch = std::exchange(port.newest, {});
  heartbeat = std::max({heartbeat, port.heartbeat, batch.empty() ? kBeginning : batch.starts->words.back()});
  std::vector<Close> closes = port.relay.release(heartbeat, {&batch, 1});
  if (!force && batch.empty() && closes.empty() && heartbeat == port.heartbeat) return;
  port.heartbeat = heartbeat;
  port.sourceTime = origin.sourceTime;
  if (port.links.empty()) return;

  const bool small = batch.size() <= kSmallBatch;
  const auto message = std::make_shared<const Message>(Message{std::move(batch), std::move(closes), heartbeat, origin});
  for (const Link& link : port.links) {
    link.edge->push(message);
    link.reader->wake(small || moreComing || link.reader->description().light);
    if (moreComing) waitForBusyReader(*link.edge, *link.reader);
  }
}

void Outlets::sendBarrier(const std::shared_ptr<const Barrier>& barrier) {
  const auto message = std::make_shared<const Message>(Message{.barrier = barrier});
  for (const Port& port : ports_) {
    for (const Link& link : port.links) {
      link.edge->push(message);
      link.reader->wake(false);
    }
  }
}

void Outlets::persist(Archive& archive) {
  for (Port& port : ports_) archive(port.relay, port.heartbeat, port.sourceTime);
}

}  // namespace nostos
