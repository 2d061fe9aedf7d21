#include "runtime/node.h"

#include <algorithm>

#include "nostos/error.h"
#include "runtime/parallel.h"

namespace nostos {
namespace {

/// Bounds the stack when nodes run one another.
constexpr int kDeepestNesting = 48;
thread_local int nesting = 0;
/// The time that this thread has spent in nodes, so that a node can leave out those that ran inside it.
thread_local Duration timeInNodes = 0;

/// The library's own words for exhausted memory say neither where nor what to do.
std::exception_ptr explained(const std::exception_ptr& error, const NodeDescription& node) {
  try {
    std::rethrow_exception(error);
  } catch (const std::bad_alloc&) {
    return std::make_exception_ptr(LimitError((node.place.empty() ? "" : node.place + ": ") + "the system gave " +
                                              node.kind + " '" + node.name +
                                              "' no more memory; set a memory limit below what the process may use" +
                                              (node.growthHint.empty() ? "" : "; " + node.growthHint)));
  } catch (...) {
    return error;
  }
}

std::string messageOf(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "an unknown exception";
  }
}

}  // namespace

Node::Node(NodeDescription description, std::vector<Node*> upstream, RunState& run, Scheduler::FlowNode& flowNode)
    : run_(run),
      description_(std::move(description)),
      upstream_(std::move(upstream)),
      flowNode_(flowNode),
      outlets_(description_.outputs) {
  if (upstream_.empty()) sources_.push_back(this);
  for (const Node* input : upstream_) sources_.insert(sources_.end(), input->sources_.begin(), input->sources_.end());
  std::ranges::sort(sources_);
  sources_.erase(std::unique(sources_.begin(), sources_.end()), sources_.end());
}

void Node::wake(bool here) {
  if (signals_.fetch_add(1, std::memory_order_acq_rel) != 0) return;
  if (here && nesting < kDeepestNesting) return takeTurn();
  release();
}

bool Node::runIfQueued() noexcept {
  if (!queued_.exchange(false, std::memory_order_acq_rel)) return false;
  takeTurn();
  return true;
}

void Node::takeTurn() noexcept {
  ++nesting;
  for (bool more = true; more;) {
    const std::size_t signals = signals_.load(std::memory_order_acquire);
    if (run_.settings.beforeRun) run_.settings.beforeRun();
    runner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    const Duration before = timeInNodes;
    const std::int64_t began = steadyNow();
    more = drain();
    const Duration taken = steadyNow() - began;
    busy_.fetch_add(taken - (timeInNodes - before), std::memory_order_relaxed);
    timeInNodes = before + taken;
    if (!more) break;
    runner_.store({}, std::memory_order_relaxed);
    more = signals_.fetch_sub(signals, std::memory_order_acq_rel) != signals;
  }
  --nesting;
}

Node& Node::awaitedSource() const {
  const Node* node = this;
  while (node->sources_.size() > 1) node = node->upstream_[node->laggingPort_];
  return *node->sources_[0];
}

void Node::reportSourceTime() {
  if (reportsSourceTime_.exchange(true)) return;
  for (Node* input : upstream_) input->reportSourceTime();
}

void Node::fail(const std::exception_ptr& cause) {
  const std::exception_ptr error = explained(cause, description_);
  {
    const std::scoped_lock lock(failureMutex_);
    if (failed_.exchange(true)) return;
    failure_ = messageOf(error);
  }
  if (!run_.settings.confinesFailures) run_.fail(error);
}

void Node::pass(const std::shared_ptr<const Barrier>& barrier) {
  outlets_.sendBarrier(barrier);
  (*barrier)(*this);
}

void Node::noteForks() {
  const ForkedTime time = takeForkedTime();
  if (time.waited != 0) noteSpread(time.waited, time.worked);
}

void Node::noteSpread(Duration waited, Duration worked) {
  add(waitedForForks_, waited);
  add(spread_, worked);
}

void Node::throwIfFailed() const {
  if (failed()) throw Error("the node has failed");
}

void Node::countFailures(std::size_t values) {
  // An operator that emits nothing still comes here after each batch of expressions.
  throwIfFailed();
  add(failedValues_, values);
}

void Node::emit(Batch batch, std::size_t port) {
  noteForks();
  throwIfFailed();
  const std::size_t rows = batch.size();
  add(rowsOut_, rows);
  gauge_.count(rows);
  if (rows <= batchRows()) return outlets_.add(port, std::move(batch), origin_);
  for (std::size_t begin = 0; begin < rows; begin += batchRows()) {
    outlets_.add(port, batch.slice(begin, std::min(rows, begin + batchRows())), origin_);
  }
}

void Node::send(Time heartbeat) {
  noteForks();
  heartbeat_.store(heartbeat, std::memory_order_relaxed);
  sourceTime_.store(origin_.sourceTime, std::memory_order_relaxed);
  outlets_.send(heartbeat, origin_, reportsSourceTime_.load(std::memory_order_relaxed));
}

void Node::trackState(std::size_t rows) {
  gauge_.count(rows + 1);
  if (gauge_.isDue(run_.stateBytes.load(std::memory_order_relaxed), memoryLimit())) checkMemory(gauge_.measure(*this));
}

void Node::checkMemory(std::size_t bytes) {
  setStateBytes(bytes);
  const std::size_t limit = run_.settings.memoryLimit;
  if (limit != 0 && run_.stateBytes.load(std::memory_order_relaxed) > limit) run_.overLimit(*this);
}

void Node::setStateBytes(std::size_t bytes) {
  const std::size_t before = stateBytes_.exchange(bytes, std::memory_order_relaxed);
  if (bytes != before) run_.stateBytes.fetch_add(bytes - before, std::memory_order_relaxed);
}

Duration Node::lagOf(Time heartbeat) const {
  Time newest = kBeginning;
  for (const Node* source : sources_) newest = std::max(newest, source->sourceTime_.load(std::memory_order_relaxed));
  if (heartbeat >= newest) return 0;
  Duration lag = 0;
  return heartbeat == kBeginning || __builtin_sub_overflow(newest, heartbeat, &lag) ? kInfinity : lag;
}

NodeStatistics Node::statistics() const {
  const Duration spread = static_cast<Duration>(spread_) + offTurn_;
  NodeStatistics figures{.id = description_.id,
                         .name = description_.name,
                         .kind = description_.kind,
                         .rowsOut = rowsOut_ + siftedOut_,
                         .late = late_,
                         .failedValues = failedValues_,
                         .busy = std::max(static_cast<Duration>(busy_ - waitedForForks_), Duration{0}) + spread,
                         .decoding = spread,
                         .stateBytes = stateBytes_,
                         .heartbeat = heartbeat_};
  for (const NodeInput& input : description_.inputs) figures.inputs.push_back(input.node);
  if (upstream_.size() > 1 && figures.heartbeat != kInfinity) figures.waitingFor = awaitedSource().description_.name;
  figures.heartbeatLag = lagOf(figures.heartbeat);
  const std::scoped_lock lock(failureMutex_);
  figures.failure = failure_;
  return figures;
}

}  // namespace nostos
