#include "runtime/work_ahead.h"

#include "runtime/reader_node.h"

namespace nostos {

std::shared_ptr<WorkAhead> WorkAhead::of(Node& node, std::span<const Batch> batches) {
  // What is done ahead escapes the backpressure that a burst of many batches meets on the edges.
  constexpr std::size_t kMostBatches = 2;
  if (batches.empty() || batches.size() > kMostBatches) return nullptr;
  auto ahead = std::make_shared<WorkAhead>();
  for (const Batch& batch : batches) ahead->passThroughReaders(node, batch);
  return ahead->entries_.empty() ? nullptr : ahead;
}

void WorkAhead::passThroughReaders(Node& node, const Batch& batch) {
  // A chain can be too long for the stack.
  std::vector<std::pair<Node*, const Batch*>> made{{&node, &batch}};
  while (!made.empty()) {
    const auto [maker, rows] = made.back();
    made.pop_back();
    const std::shared_ptr<const Outlets::Links> links = maker->outlets().linksOfFirstPort();
    for (const Outlets::Link& link : *links) {
      std::unique_ptr<Prepared> work = link.reader->workAhead(link.input, *rows);
      if (!work) continue;
      Entry& entry = entries_[{link.reader.get(), rows->starts.get()}];
      if (entry.work) continue;
      entry = {link.reader, *rows, std::move(work)};
      for (const Batch& result : entry.work->results()) made.emplace_back(link.reader.get(), &result);
    }
  }
}

WorkAhead::~WorkAhead() {
  for (const auto& [key, entry] : entries_) {
    if (entry.work) entry.reader->noteWorkInVain();
  }
}

std::unique_ptr<Prepared> WorkAhead::take(const ReaderNode& reader, const Batch& batch) {
  const auto found = entries_.find({&reader, batch.starts.get()});
  if (found == entries_.end()) return nullptr;
  Entry& entry = found->second;
  if (!areTheSame(entry.input, batch)) return nullptr;
  entry.input = {};
  return std::move(entry.work);
}

}  // namespace nostos
