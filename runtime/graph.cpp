#include "runtime/graph.h"

#include <fmt/format.h>

#include <algorithm>

#include "nostos/error.h"
#include "runtime/sink_node.h"
#include "runtime/source_node.h"

namespace nostos {
namespace {

/// Bounded, so that adding it to the clock cannot overflow.
std::chrono::nanoseconds waitingTime(Duration patience) {
  return std::chrono::nanoseconds(std::min(patience, 365 * kDay));
}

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

std::shared_ptr<Node> Graph::makeNode(NodeSpec spec, const std::map<NodeId, std::shared_ptr<Node>>& known) {
  std::vector<Node*> upstream;
  upstream.reserve(spec.description.inputs.size());
  for (const NodeInput& input : spec.description.inputs) upstream.push_back(known.at(input.node).get());
  Scheduler::Seat& seat = *scheduler_.takeSeat();
  if (spec.source) return std::make_shared<SourceNode>(std::move(spec), run_, seat);
  if (spec.op) return std::make_shared<OperatorNode>(std::move(spec), std::move(upstream), run_, seat);
  std::shared_ptr<Lane>& lane = lanes_[spec.description.id] = std::make_shared<Lane>();
  if (const std::string name = spec.sink->lane(); !name.empty()) lane = sharedLanes_.emplace(name, lane).first->second;
  return std::make_shared<SinkNode>(std::move(spec), std::move(upstream), run_, seat, *lane);
}

void Graph::add(std::vector<NodeSpec> specs) {
  const std::scoped_lock control(control_);
  throwIfFailed();
  if (stopped()) throw UsageError("the run has stopped");
  std::map<NodeId, std::shared_ptr<Node>> all = nodes_;
  std::vector<std::shared_ptr<Node>> added;
  for (NodeSpec& spec : specs) {
    const std::optional<std::string> state = std::move(spec.state);
    const std::uint32_t format = spec.stateFormat;
    const std::shared_ptr<Node>& node = added.emplace_back(makeNode(std::move(spec), all));
    all.emplace(node->description().id, node);
    if (node->description().readsSourceTime) node->reportSourceTime();
    if (!state) continue;
    Archive archive = Archive::loadFrom(*state, format);
    node->persist(archive);
  }

  std::map<const Node*, std::vector<std::pair<std::shared_ptr<ReaderNode>, std::size_t>>> readers;
  for (const std::shared_ptr<Node>& node : added) {
    for (std::size_t port = 0; port < node->description().inputs.size(); ++port) {
      readers[&node->upstream(port)].emplace_back(std::static_pointer_cast<ReaderNode>(node), port);
    }
  }
  const auto connectReaders = [&](Node& node) {
    const auto found = readers.find(&node);
    if (found == readers.end()) return;
    for (const auto& [reader, port] : found->second) {
      node.outlets().connect(reader->description().inputs[port].port, reader->edge(port), reader);
    }
  };
  // Connecting wakes the reader, so its own readers must be in place by then.
  for (auto node = added.rbegin(); node != added.rend(); ++node) connectReaders(**node);
  if (std::ranges::any_of(nodes_, [&](const auto& entry) { return readers.contains(entry.second.get()); })) {
    sweep(connectReaders);
  }
  {
    const std::scoped_lock lock(mutex_);
    nodes_ = std::move(all);
  }
  for (const std::shared_ptr<Node>& node : added) {
    if (auto source = std::dynamic_pointer_cast<SourceNode>(node)) unstarted_.push_back(std::move(source));
  }
}

void Graph::startSources() {
  const std::scoped_lock control(control_);
  for (const auto& source : std::exchange(unstarted_, {})) stopped() ? source->stop() : source->start();
}

void Graph::remove(const std::set<NodeId>& ids) {
  const std::scoped_lock control(control_);
  if (finished_) return;
  std::vector<std::shared_ptr<SourceNode>> sources = nodesOf<SourceNode>();
  std::erase_if(sources, [&](const auto& source) { return !ids.contains(source->description().id); });
  for (const auto& source : sources) source->stop();
  std::multimap<const Node*, const Node*> readers;
  for (const NodeId id : ids) {
    const Node& node = *nodes_.at(id);
    for (std::size_t port = 0; port < node.description().inputs.size(); ++port) {
      readers.emplace(&node.upstream(port), &node);
    }
  }
  sweep(
      [&](Node& node) {
        const auto [first, last] = readers.equal_range(&node);
        for (auto entry = first; entry != last; ++entry) node.outlets().disconnect(*entry->second);
        if (ids.contains(node.description().id)) node.leaveGraph();
      },
      ids);
  for (const auto& source : sources) source->join();
  for (const NodeId id : ids) lanes_.erase(id);
  std::vector<std::shared_ptr<Node>> removed;
  const std::scoped_lock lock(mutex_);
  for (const NodeId id : ids) {
    removed.push_back(std::move(nodes_.extract(id).mapped()));
    scheduler_.giveBack(&removed.back()->seat());
  }
  changed_.notify_all();
}

void Graph::sweep(const Barrier& visit, const std::set<NodeId>& leaving) {
  std::size_t remaining = nodes_.size();
  const auto barrier = std::make_shared<const Barrier>([&](Node& node) {
    visit(node);
    const std::scoped_lock lock(mutex_);
    if (--remaining == 0) changed_.notify_all();
  });
  for (const auto& source : nodesOf<SourceNode>()) source->inject(barrier);

  const std::vector<std::shared_ptr<SinkNode>> sinks = nodesOf<SinkNode>();
  const std::chrono::nanoseconds grace(run_.settings.sinkGrace);
  std::unique_lock lock(mutex_);
  const auto passed = [&] { return remaining == 0; };
  while (!passed()) {
    changed_.wait(lock, [&] { return passed() || stopped_ || !leaving.empty(); });
    const bool all = stopped_;
    if (changed_.wait_for(lock, grace, passed)) return;
    lock.unlock();
    sinksGaveUp_ = sinksGaveUp_ || all;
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

std::optional<std::map<NodeId, std::string>> Graph::snapshot() {
  const std::scoped_lock control(control_);
  throwIfFailed();
  std::map<NodeId, std::string> states;
  for (const auto& entry : nodes_) states[entry.first];
  sweep([&](Node& node) {
    Archive archive = Archive::saveTo(states.at(node.description().id));
    node.guarded([&] { node.persist(archive); });
  });
  throwIfFailed();
  if (sinksGaveUp_ || std::ranges::any_of(nodes_, [](const auto& entry) { return entry.second->failed(); }))
    return std::nullopt;
  return states;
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
  const auto reading = [](const auto& entry) {
    const auto* source = dynamic_cast<const SourceNode*>(entry.second.get());
    return source != nullptr && !source->ended();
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
  std::size_t guestBytes = 0;
  for (const auto& entry : nodes_) guestBytes += entry.second->description().guest ? bytesOf(entry) : 0;
  // Guests that hold next to nothing would be lost in vain.
  const bool guestsFirst = guestBytes > run_.settings.memoryLimit / 10;
  const auto largest = std::ranges::max_element(nodes_, {}, [&](const auto& entry) {
    return std::pair(guestsFirst && entry.second->description().guest, bytesOf(entry));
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
