#include "runtime/outlets.h"

#include <algorithm>
#include <thread>

#include "runtime/reader_node.h"

namespace nostos {
namespace {

/// Up to this many rows, a hop to another thread costs more than the work.
constexpr std::size_t kSmallBatch = 256;
constexpr std::size_t kLongQueue = 256;
constexpr std::size_t kShortQueue = 4;
constexpr std::size_t kQueueBytes = std::size_t{2} << 20U;

/// Credits bound the chunks in flight, but one chunk can make any number of batches, as in a large join. Readers are
/// downstream, so they never wait for us in turn. One that waits for a thread gets ours, since there may be no other.
void yieldToReader(const Edge& edge, Node& reader, const Batch& sent) {
  if (edge.size() <= kShortQueue) return;
  const std::size_t longest = std::clamp(kQueueBytes / sent.bytes(), kShortQueue, kLongQueue);
  while (edge.size() > longest) {
    if (reader.runIfQueued()) continue;
    if (!reader.activeElsewhere()) return;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

}  // namespace

void Outlets::connect(std::size_t port, Link link) {
  Port& from = ports_[port];
  link.reader->edge(link.input)
      .push(std::make_shared<const Message>(Message{.heartbeat = from.heartbeat, .origin = {from.sourceTime}}));
  link.reader->wake(false);
  from.links.push_back(std::move(link));
  publishLinks();
}

void Outlets::disconnect(const Node& reader) {
  for (Port& port : ports_) std::erase_if(port.links, [&](const Link& link) { return link.reader.get() == &reader; });
  publishLinks();
}

void Outlets::publishLinks() {
  auto links = std::make_shared<const Links>(ports_[0].links);
  const std::scoped_lock lock(mutex_);
  published_.swap(links);
}

std::shared_ptr<const Outlets::Links> Outlets::linksOfFirstPort() const {
  const std::scoped_lock lock(mutex_);
  return published_;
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
  const bool inBurst = moreComing || origin.inBurst;
  const auto message = std::make_shared<const Message>(
      Message{std::move(batch),
              std::move(closes),
              heartbeat,
              {origin.sourceTime, origin.arrival, origin.ticket, inBurst, origin.ahead}});
  for (const Link& link : port.links) {
    Edge& edge = link.reader->edge(link.input);
    edge.push(message);
    link.reader->wake(small || inBurst || link.reader->description().light);
    if (inBurst) yieldToReader(edge, *link.reader, message->batch);
  }
}

void Outlets::sendBarrier(const std::shared_ptr<const Barrier>& barrier) {
  const auto message = std::make_shared<const Message>(Message{.barrier = barrier});
  for (const Port& port : ports_) {
    for (const Link& link : port.links) {
      link.reader->edge(link.input).push(message);
      link.reader->wake(false);
    }
  }
}

void Outlets::persist(Archive& archive) {
  for (Port& port : ports_) archive(port.relay, port.heartbeat, port.sourceTime);
}

}  // namespace nostos
