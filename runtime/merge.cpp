#include "runtime/merge.h"

#include <algorithm>

namespace nostos {
namespace {

/// The first position after `from` whose start is not `within`. It gallops, since runs are often short.
template <class Within>
std::size_t endOfRun(const Buffer<Time>& starts, std::size_t from, Within within) {
  std::size_t step = 1;
  while (from + step < starts.size() && within(starts[from + step])) {
    from += step;
    step *= 2;
  }
  const Time* last = starts.data() + std::min(from + step, starts.size());
  return std::partition_point(starts.data() + from + 1, last, within) - starts.data();
}

}  // namespace

Merge::Merge(const std::vector<bool>& openPorts)
    : ports_(openPorts.size()), firstRows_(openPorts.size()), batches_(openPorts.size()) {
  for (std::size_t port = 0; port < ports_.size(); ++port) ports_[port].open = openPorts[port];
}

void Merge::add(std::size_t port, Batch batch, std::span<const Close> closes, Time heartbeat) {
  Port& to = ports_[port];
  if (to.open) renumber(to, batch, closes);
  to.heartbeat = std::max(to.heartbeat, heartbeat);
  if (batch.empty()) return;
  to.lastStart = batch.starts->words.back();
  to.bytes += batch.bytes();
  to.batches.push_back(std::move(batch));
}

void Merge::renumber(Port& port, Batch& batch, std::span<const Close> closes) {
  for (const Close& close : closes) {
    if (const auto entry = port.tokens.extract(close.token)) relay_.add({entry.mapped(), close.end});
  }
  if (!batch.ends) return;
  Column ends = *batch.ends;
  for (Time& end : ends.words) {
    if (!isOpen(end)) continue;
    const auto [entry, isNew] = port.tokens.try_emplace(end, nextToken_);
    if (isNew) ++nextToken_;
    end = entry->second;
  }
  batch.ends = share(std::move(ends));
}

bool Merge::takeRun() {
  std::size_t first = ports_.size();
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    if (ports_[port].batches.empty()) continue;
    if (first == ports_.size() || ports_[port].frontier() < ports_[first].frontier()) first = port;
  }
  if (first == ports_.size()) return false;

  Time below = kInfinity;
  Time upTo = kInfinity;
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    if (port == first) continue;
    const Port& other = ports_[port];
    // An open row may still end at its port's heartbeat, and that has to be known before a row of that instant.
    const bool endsUnknown = other.open && other.batches.empty() && other.lastStart < other.heartbeat;
    Time& bound = port < first || endsUnknown ? below : upTo;
    bound = std::min(bound, other.frontier());
  }
  const auto within = [&](Time start) { return start < below && start <= upTo; };
  Port& from = ports_[first];
  if (!within(from.frontier())) return false;

  const std::size_t end = endOfRun(from.batches.front().starts->words, from.position, within);
  runs_.push_back({static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(from.position - firstRows_[first]),
                   static_cast<std::uint32_t>(end - firstRows_[first])});
  from.position = end;
  return end < from.batches.front().size();
}

void Merge::takeRunsOfTwo() {
  const std::span<const Time> left = std::span(ports_[0].batches.front().starts->words).subspan(ports_[0].position);
  const std::span<const Time> right = std::span(ports_[1].batches.front().starts->words).subspan(ports_[1].position);
  std::uint32_t leftRow = 0;
  std::uint32_t rightRow = 0;
  while (leftRow < left.size() && rightRow < right.size()) {
    if (const Time other = right[rightRow]; left[leftRow] <= other) {
      const std::uint32_t begin = leftRow++;
      while (leftRow < left.size() && left[leftRow] <= other) ++leftRow;
      runs_.push_back({0, begin, leftRow});
    } else {
      const std::uint32_t begin = rightRow++;
      while (rightRow < right.size() && right[rightRow] < left[leftRow]) ++rightRow;
      runs_.push_back({1, begin, rightRow});
    }
  }
  ports_[0].position += leftRow;
  ports_[1].position += rightRow;
}

bool Merge::next(Input& input) {
  runs_.clear();
  for (std::size_t port = 0; port < ports_.size(); ++port) firstRows_[port] = ports_[port].position;
  if (ports_.size() == 2 && !ports_[0].batches.empty() && !ports_[1].batches.empty()) {
    takeRunsOfTwo();
  } else {
    while (takeRun()) {
    }
  }
  Time heartbeat = kInfinity;
  for (std::size_t index = 0; index < ports_.size(); ++index) {
    Port& port = ports_[index];
    batches_[index] = port.batches.empty() ? Batch() : port.batches.front().slice(firstRows_[index], port.position);
    if (!port.batches.empty() && port.position == port.batches.front().size()) {
      port.bytes -= std::min(port.bytes, port.batches.front().bytes());
      port.batches.pop_front();
      port.position = 0;
    }
    heartbeat = std::min(heartbeat, port.frontier());
  }
  closes_ = relay_.release(heartbeat, batches_);
  input.batches = batches_;
  input.runs = runs_;
  input.closes = closes_;
  input.heartbeat = heartbeat;
  return std::exchange(heartbeat_, heartbeat) != heartbeat || !runs_.empty() || !closes_.empty();
}

std::size_t Merge::laggingPort() const {
  const auto lag = [](const Port& port) { return std::pair(port.frontier(), !port.batches.empty()); };
  return std::ranges::min_element(ports_, {}, lag) - ports_.begin();
}

void Merge::persist(Archive& archive) {
  for (Port& port : ports_) {
    if (!archive.measuring()) {
      archive(port);
      continue;
    }
    archive.addUnsaved(port.bytes + port.tokens.capacity() * 2 * sizeof(Time));
  }
  archive(relay_, nextToken_, heartbeat_);
}

}  // namespace nostos
