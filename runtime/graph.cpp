#include "runtime/graph.h"

#include <fmt/format.h>

#include <algorithm>

#include "nostos/error.h"
#include "runtime/operator_node.h"
#include "runtime/sink_node.h"
#include "runtime/source_node.h"

namespace nostos {
namespace {

/// Bounded, so that adding it to the clock cannot overflow.
std::chrono::nanoseconds waitingTime(Duration patience) {
  return std::chrono::nanoseconds(std::min(patience, 365 * kDay));
}

std::set<NodeId> endedAmong(const std::map<NodeId, std::shared_ptr<Node>>& nodes) {
  std::set<NodeId> ended;
  for (const auto& [id, node] : nodes) {
    const auto* source = dynamic_cast<const SourceNode*>(node.get());
    if (source != nullptr && source->ended()) ended.insert(id);
  }
  return ended;
}

/// The edges that one change makes and takes away, by the node that they come from.
class Rewiring {
 public:
  void connect(const std::shared_ptr<Node>& reader) {
    for (std::size_t port = 0; port < reader->description().inputs.size(); ++port)
      made_[&reader->upstream(port)].emplace_back(std::static_pointer_cast<ReaderNode>(reader), port);
  }
  void disconnect(const Node& reader) {
    for (std::size_t port = 0; port < reader.description().inputs.size(); ++port)
      dropped_.emplace(&reader.upstream(port), &reader);
  }

  bool givesReadersTo(const Node& node) const { return made_.contains(&node); }
  void applyTo(Node& node) const {
    const auto [first, last] = dropped_.equal_range(&node);
    for (auto entry = first; entry != last; ++entry) node.outlets().disconnect(*entry->second);
    if (!givesReadersTo(node)) return;
    for (const auto& [reader, port] : made_.at(&node))
      node.outlets().connect(reader->description().inputs[port].port, {reader, port});
  }

 private:
  std::map<const Node*, std::vector<std::pair<std::shared_ptr<ReaderNode>, std::size_t>>> made_;
  std::multimap<const Node*, const Node*> dropped_;
};

}  // namespace

Graph::Graph(GraphSettings settings) : scheduler_(settings.threads) {
  run_.settings = std::move(settings);
  run_.fail = [this](std::exception_ptr error) { fail(std::move(error)); };
  run_.sourceEnded = [this] {
    const std::scoped_lock lock(mutex_);
    changed_.notify_all();
  };
  run_.overLimit = [this](const Node& node) { overLimit(node); };
}

Graph::~Graph() {
  stop();
  try {
    finish();
  } catch (...) {  // NOLINT(bugprone-empty-catch): whoever wants the error calls finish first.
  }
}

template <class Kind>
std::vector<std::shared_ptr<Kind>> Graph::nodesOf() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Kind>> found;
  for (const auto& entry : nodes_) {
    if (auto node = std::dynamic_pointer_cast<Kind>(entry.second)) found.push_back(std::move(node));
  }
  return found;
}

std::shared_ptr<Node> Graph::makeNode(NodeSpec spec, const Nodes& known) {
  std::vector<Node*> upstream;
  upstream.reserve(spec.description.inputs.size());
  for (const NodeInput& input : spec.description.inputs) upstream.push_back(known.at(input.node).get());
  Scheduler::FlowNode& flowNode = *scheduler_.takeFlowNode();
  if (spec.source) return std::make_shared<SourceNode>(std::move(spec), run_, flowNode);
  if (spec.op) return std::make_shared<OperatorNode>(std::move(spec), std::move(upstream), run_, flowNode);
  std::shared_ptr<Lane>& lane = lanes_[spec.description.id];
  const SinkNode* predecessor = nullptr;
  if (spec.predecessor) {
    predecessor = static_cast<const SinkNode*>(known.at(*spec.predecessor).get());
    lane = lanes_.at(*spec.predecessor);
  } else {
    lane = std::make_shared<Lane>();
    if (const std::string name = spec.sink->lane(); !name.empty())
      lane = sharedLanes_.emplace(name, lane).first->second;
  }
  return std::make_shared<SinkNode>(std::move(spec), std::move(upstream), run_, flowNode, *lane, predecessor);
}

Graph::Nodes Graph::makeNodes(GraphChange& change) {
  Nodes all = nodes_;
  Nodes added;
  try {
    for (NodeSpec& spec : change.added) {
      const NodeId id = spec.description.id;
      const auto restore = std::move(spec.restore);
      const std::shared_ptr<Node>& node = added[id] = all[id] = makeNode(std::move(spec), all);
      if (node->description().readsSourceTime) node->reportSourceTime();
      if (restore) restore([&](Archive& archive) { node->persist(archive); });
    }
    if (change.review) change.review(endedAmong(all));
  } catch (...) {
    for (const auto& entry : added) forget(*entry.second);
    throw;
  }
  return added;
}

void Graph::forget(const Node& node) {
  lanes_.erase(node.description().id);
  scheduler_.giveBack(&node.flowNode());
}

void Graph::change(GraphChange change) {
  const std::scoped_lock control(control_);
  if (!change.added.empty()) {
    throwIfFailed();
    if (stopped()) throw UsageError("the run has stopped");
  }
  if (finished_) return;
  std::map<NodeId, NodeId> successors;
  for (const NodeSpec& spec : change.added) {
    if (spec.predecessor) successors[*spec.predecessor] = spec.description.id;
  }
  Nodes added = makeNodes(change);

  Rewiring rewiring;
  // The rows of the sinks that leave go out before the first of those that come.
  std::vector<std::shared_ptr<Node>> held;
  for (const auto& [id, node] : added) {
    rewiring.connect(node);
    if (node->description().outputs == 0 && !change.leaving.empty()) held.emplace_back(node)->hold();
  }
  std::set<NodeId> closing;
  for (const NodeId id : change.leaving) {
    rewiring.disconnect(*nodes_.at(id));
    if (!successors.contains(id)) closing.insert(id);
  }
  // Connecting wakes the reader, so its own readers must be in place by then.
  for (auto entry = added.rbegin(); entry != added.rend(); ++entry) rewiring.applyTo(*entry->second);

  std::vector<std::shared_ptr<SourceNode>> sources = nodesOf<SourceNode>();
  std::erase_if(sources, [&](const auto& source) { return !closing.contains(source->description().id); });
  for (const auto& source : sources) source->stop();
  const auto visit = [&](Node& node) {
    const NodeId id = node.description().id;
    rewiring.applyTo(node);
    if (!change.leaving.contains(id)) return;
    if (successors.contains(id))
      static_cast<SinkNode&>(node).handOver(static_cast<SinkNode&>(*added.at(successors.at(id))));
    node.leaveGraph();
    if (change.onSinkLeft && node.description().outputs == 0)
      change.onSinkLeft(id, [&](Archive& archive) { node.persist(archive); });
  };
  const auto getsReaders = [&](const auto& entry) { return rewiring.givesReadersTo(*entry.second); };
  if (!change.leaving.empty() || std::ranges::any_of(nodes_, getsReaders)) sweep(visit, closing);

  for (const std::shared_ptr<Node>& sink : held) sink->release();
  for (const auto& source : sources) source->join();
  for (const NodeId id : change.leaving) forget(*nodes_.at(id));
  for (const auto& entry : added) {
    if (auto source = std::dynamic_pointer_cast<SourceNode>(entry.second)) unstarted_.push_back(std::move(source));
  }
  Nodes removed;
  const std::scoped_lock lock(mutex_);
  for (const NodeId id : change.leaving) removed.insert(nodes_.extract(id));
  nodes_.merge(added);
  changed_.notify_all();
}

void Graph::startSources() {
  const std::scoped_lock control(control_);
  for (const auto& source : std::exchange(unstarted_, {})) {
    if (stopped()) {
      source->stop();
    } else {
      source->start();
    }
  }
}

void Graph::sweep(const Barrier& visit, const std::set<NodeId>& leaving) {
  // The grace is counted in short waits, so that a process which was suspended has not used it up.
  constexpr int kWaitsInGrace = 30;
  std::size_t remaining = nodes_.size();
  const auto barrier = std::make_shared<const Barrier>([&](Node& node) {
    visit(node);
    const std::scoped_lock lock(mutex_);
    if (--remaining == 0) changed_.notify_all();
  });
  for (const auto& source : nodesOf<SourceNode>()) source->inject(barrier);

  const std::vector<std::shared_ptr<SinkNode>> sinks = nodesOf<SinkNode>();
  const std::chrono::nanoseconds wait(run_.settings.sinkGrace / kWaitsInGrace);
  std::unique_lock lock(mutex_);
  const auto passed = [&] { return remaining == 0; };
  while (!passed()) {
    changed_.wait(lock, [&] { return passed() || stopped_ || !leaving.empty(); });
    const bool all = stopped_;
    for (int waits = 0; waits < kWaitsInGrace; ++waits) {
      if (changed_.wait_for(lock, wait, passed)) return;
    }
    lock.unlock();
    for (const auto& sink : sinks) {
      if (all || leaving.contains(sink->description().id)) sink->interrupt();
    }
    lock.lock();
  }
}

void Graph::sync() {
  const std::scoped_lock control(control_);
  if (!finished_) sweep([](Node& /*node*/) {});
}

std::optional<std::string> Graph::snapshot(const StateTaker& take) {
  const std::scoped_lock control(control_);
  throwIfFailed();
  sweep([&](Node& node) {
    node.guarded([&] { take(node.description().id, [&](Archive& archive) { node.persist(archive); }); });
  });
  throwIfFailed();
  for (const auto& [id, node] : nodes_) {
    if (node->failed()) return fmt::format("'{}' has failed", node->description().name);
  }
  for (const auto& sink : nodesOf<SinkNode>()) {
    if (sink->gaveUp()) return fmt::format("the sink '{}' did not take its rows in time", sink->description().name);
  }
  return std::nullopt;
}

std::set<NodeId> Graph::endedSources() const {
  const std::scoped_lock lock(mutex_);
  return endedAmong(nodes_);
}

std::shared_ptr<Feed> Graph::feed(NodeId source) const {
  const std::scoped_lock lock(mutex_);
  return std::static_pointer_cast<SourceNode>(nodes_.at(source));
}

void Graph::setPaused(NodeId sink, bool paused) {
  const std::scoped_lock lock(mutex_);
  static_cast<SinkNode&>(*nodes_.at(sink)).setPaused(paused);
}

void Graph::abandon(NodeId id, const std::string& cause) {
  std::unique_lock lock(mutex_);
  if (!nodes_.contains(id)) return;
  const std::shared_ptr<Node> node = nodes_.at(id);
  lock.unlock();
  node->fail(std::make_exception_ptr(Error(cause)));
  if (auto* sink = dynamic_cast<SinkNode*>(node.get())) sink->interrupt();
}

std::optional<Batch> Graph::inspect(NodeId id, Duration patience) const {
  std::unique_lock lock(mutex_);
  auto* node = nodes_.contains(id) ? dynamic_cast<OperatorNode*>(nodes_.at(id).get()) : nullptr;
  if (node == nullptr) return std::nullopt;
  // Under the lock, so that the node cannot leave before it is woken.
  const std::shared_future<Batch> answer = node->inspect();
  lock.unlock();
  if (answer.wait_for(std::chrono::nanoseconds(patience)) != std::future_status::ready) return std::nullopt;
  return answer.get();
}

void Graph::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    changed_.notify_all();
  }
  for (const auto& source : nodesOf<SourceNode>()) source->stop();
}

void Graph::fail(std::exception_ptr error) {
  {
    const std::scoped_lock lock(mutex_);
    if (!error_) error_ = std::move(error);
  }
  stop();
}

bool Graph::awaitStop(Duration patience) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, waitingTime(patience), [&] { return stopped_; });
}

bool Graph::stopped() const {
  const std::scoped_lock lock(mutex_);
  return stopped_;
}

bool Graph::awaitEnd(Duration patience) {
  // A source is not waited for once all sinks that it feeds have ended.
  const auto reading = [this](const auto& entry) {
    const auto* source = dynamic_cast<const SourceNode*>(entry.second.get());
    if (source == nullptr || source->ended()) return false;
    bool feedsAny = false;
    for (const auto& [id, node] : nodes_) {
      const auto* sink = dynamic_cast<const SinkNode*>(node.get());
      if (sink == nullptr || !std::ranges::binary_search(sink->sources(), entry.second.get())) continue;
      if (!sink->ended()) return true;
      feedsAny = true;
    }
    return !feedsAny;
  };
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, waitingTime(patience),
                           [&] { return stopped_ || std::ranges::none_of(nodes_, reading); });
}

void Graph::finish() {
  const std::scoped_lock control(control_);
  if (!std::exchange(finished_, true)) {
    for (const auto& source : nodesOf<SourceNode>()) source->stop();
    sweep([](Node& node) {
      if (node.description().outputs == 0) node.leaveGraph();
    });
    for (const auto& source : nodesOf<SourceNode>()) source->join();
    stop();
  }
  throwIfFailed();
}

void Graph::throwIfFailed() const {
  const std::scoped_lock lock(mutex_);
  if (error_) std::rethrow_exception(error_);
}

void Graph::overLimit(const Node& noticedBy) const {
  constexpr double kMegabyte = 1e6;
  const std::scoped_lock lock(mutex_);
  const auto bytesOf = [](const auto& entry) { return entry.second->stateBytes(); };
  std::size_t secondaryBytes = 0;
  for (const auto& entry : nodes_) secondaryBytes += entry.second->description().secondary ? bytesOf(entry) : 0;
  // Secondary nodes that hold next to nothing would be lost in vain.
  const bool secondaryFirst = secondaryBytes > run_.settings.memoryLimit / 10;
  const auto largest = std::ranges::max_element(nodes_, {}, [&](const auto& entry) {
    return std::pair(secondaryFirst && entry.second->description().secondary, bytesOf(entry));
  });
  const std::string limit = fmt::format("the memory limit of {:.6g} MB", run_.settings.memoryLimit / kMegabyte);
  if (largest == nodes_.end()) throw LimitError("operator state passed " + limit);
  const NodeDescription& node = largest->second->description();
  const std::string waiting = node.inputs.size() > 1 ? largest->second->statistics().waitingFor : "";
  const std::string message = fmt::format(
      "{}{} '{}' holds {:.3g} MB of state, and the plan has passed {}{}{}", node.place.empty() ? "" : node.place + ": ",
      node.kind, node.name, bytesOf(*largest) / kMegabyte, limit, node.growthHint.empty() ? "" : "; " + node.growthHint,
      waiting.empty() ? "" : fmt::format(" (rows also wait here while the source '{}' is behind)", waiting));
  if (!run_.settings.confinesFailures || largest->second.get() == &noticedBy) throw LimitError(message);
  largest->second->fail(std::make_exception_ptr(LimitError(message)));
}

std::vector<NodeStatistics> Graph::statistics() const {
  const std::scoped_lock lock(mutex_);
  std::vector<NodeStatistics> figures;
  figures.reserve(nodes_.size());
  for (const auto& entry : nodes_) figures.push_back(entry.second->statistics());
  return figures;
}

}  // namespace nostos
