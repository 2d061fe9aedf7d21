#include "runtime/reader_node.h"

#include <algorithm>

#include "nostos/error.h"
#include "runtime/bad_values.h"
#include "runtime/work_ahead.h"

namespace nostos {
namespace {

constexpr std::size_t kFullPortBytes = std::size_t{1} << 20U;

}  // namespace

ReaderNode::ReaderNode(NodeDescription description, std::vector<Node*> upstream, RunState& run,
                       Scheduler::FlowNode& flowNode)
    : Node(std::move(description), std::move(upstream), run, flowNode),
      edges_(this->description().inputs.size()),
      rowsByInput_(edges_.size()),
      atBarrier_(edges_.size()) {
  if (edges_.size() == 1) return;
  std::vector<bool> open;
  for (const NodeInput& input : this->description().inputs) open.push_back(input.open);
  merge_.emplace(open);
  for (Node* source : sources()) source->noteMergedWith(sources());
}

std::shared_ptr<const Barrier> ReaderNode::pull() {
  for (std::size_t port = 0; port < edges_.size(); ++port) {
    for (std::size_t waiting = edges_[port].size(); waiting > 0 && !atBarrier_[port]; --waiting) {
      const MessagePtr message = edges_[port].pop();
      if (!message->barrier) {
        guarded([&] { takeSoundRows(port, *message); });
        origin_.release();
        continue;
      }
      atBarrier_[port] = true;
      if (++barriersSeen_ < edges_.size()) continue;
      barriersSeen_ = 0;
      atBarrier_.assign(edges_.size(), false);
      return message->barrier;
    }
  }
  return nullptr;
}

void ReaderNode::takeSoundRows(std::size_t port, const Message& message) {
  const NodeInput& input = description().inputs[port];
  const std::optional<BadValue> bad = firstBadValue(message.batch, input.checked);
  if (!bad) return take(port, message);
  const std::string problem = input.mayFail ? upstream(port).problemIn(bad->column, message.batch.start(bad->row)) : "";
  if (problem.empty())
    return take(port, {withoutBadValues(message.batch, input.checked), {}, message.heartbeat, message.origin});
  if (bad->row > 0)
    take(port, {message.batch.slice(0, bad->row), {}, message.batch.start(bad->row - 1), message.origin});
  finishTaken();
  throw DataError(problem);
}

void ReaderNode::take(std::size_t port, const Message& message) {
  const bool timeMoved = message.origin.sourceTime > origin_.sourceTime;
  origin_ = {std::max(origin_.sourceTime, message.origin.sourceTime), std::max(origin_.arrival, message.origin.arrival),
             message.origin.ticket, message.origin.inBurst, message.origin.ahead};
  const auto rows = static_cast<std::uint32_t>(message.batch.size());
  add(rowsByInput_[port], rows);
  Input input{.sourceTime = origin_.sourceTime, .arrival = origin_.arrival};
  if (merge_) {
    merge_->add(port, message.batch, message.closes, message.heartbeat);
    for (bool first = true; merge_->next(input) || (first && timeMoved); first = false) consume(input);
    reportSkew();
  } else {
    const RowRun all{0, 0, rows};
    input.batches = {&message.batch, 1};
    input.runs = {&all, rows > 0 ? 1U : 0U};
    input.closes = message.closes;
    input.heartbeat = message.heartbeat;
    consume(input);
  }
  if (merge_ || !description().light) trackState(rows);
}

std::unique_ptr<Prepared> ReaderNode::workAhead(std::size_t port, const Batch& batch) noexcept {
  constexpr std::size_t kFewestRows = 64;
  // A larger batch would come in pieces.
  if (batch.size() < kFewestRows || batch.size() > batchRows() || failed() || !ahead_.allowsTry()) return nullptr;
  const std::int64_t began = steadyNow();
  try {
    std::unique_ptr<Prepared> work = prepare(port, batch);
    if (work) addTimeOffTurn(steadyNow() - began);
    return work;
  } catch (...) {
    // If the batch does come, the error comes again in its turn.
    return nullptr;
  }
}

std::unique_ptr<Prepared> ReaderNode::takePrepared(const Input& input) {
  if (!origin_.ahead || input.runs.size() != 1) return nullptr;
  return origin_.ahead->take(*this, input.batch(input.runs[0].port));
}

void ReaderNode::reportSkew() {
  if (sources().size() == 1) return;
  for (Node* source : sources()) source->noteMergedTime(origin_.sourceTime);
  std::vector<std::size_t> full;
  for (std::size_t port = 0; port < edges_.size(); ++port) {
    if (merge_->waitingBytes(port) > kFullPortBytes) full.push_back(port);
  }
  const std::size_t lagging = merge_->laggingPort();
  const bool laggingChanged = laggingPort_.exchange(lagging) != lagging;
  if (full != fullPorts_) {
    fullPorts_ = full;
    run_.skew.setFullPorts(*this, std::move(full));
  } else if (laggingChanged) {
    run_.skew.laggingChanged();
  }
}

NodeStatistics ReaderNode::statistics() const {
  NodeStatistics figures = Node::statistics();
  for (const Edge& edge : edges_) figures.queuedMessages += edge.size();
  for (const auto& rows : rowsByInput_) figures.rowsIn += figures.rowsByInput.emplace_back(rows);
  const std::uint64_t sifted = siftedIn_;
  figures.rowsIn += sifted;
  figures.rowsByInput[0] += sifted;
  return figures;
}

void ReaderNode::persist(Archive& archive) {
  Node::persist(archive);
  if (merge_) archive(*merge_);
}

void ReaderNode::leaveGraph() {
  Node::leaveGraph();
  if (!fullPorts_.empty()) run_.skew.setFullPorts(*this, {});
}

}  // namespace nostos
