#include "operators/patterns/run_tree.h"

#include <cmath>

#include "nostos/error.h"

namespace nostos {
namespace {

template <class T>
std::uint32_t store(const T& item, std::vector<T>& items, std::vector<std::uint32_t>& free) {
  if (free.empty()) {
    if (items.size() == kNoNode) throw LimitError("a pattern holds more than 2^32 partial matches");
    items.push_back(item);
    return static_cast<std::uint32_t>(items.size() - 1);
  }
  const std::uint32_t id = free.back();
  free.pop_back();
  items[id] = item;
  return id;
}

}  // namespace

RunTree::RunTree(const Pattern& pattern) : pattern_(pattern) {
  rows_.reserve(pattern.inputs.size());
  for (std::size_t port = 0; port < pattern.inputs.size(); ++port)
    rows_.emplace_back(pattern.inputs[port], pattern.used[port]);
}

EventId RunTree::addEvent(std::size_t port, const Batch& batch, std::size_t row, std::uint64_t position) {
  return store({position, 1, static_cast<std::uint32_t>(port), rows_[port].add(batch, row)}, events_, freeEvents_);
}

void RunTree::releaseEvent(EventId event) {
  if (--events_[event].references > 0) return;
  rows_[events_[event].port].release(events_[event].slot);
  freeEvents_.push_back(event);
}

RunId RunTree::extend(RunId parent, std::size_t step, EventId event) {
  const bool continues = parent != kNoNode && nodes_[parent].step == step;
  const RunId id = store({parent, kNoNode, event, static_cast<std::uint32_t>(step), 1, 1}, nodes_, freeNodes_);
  Node& node = nodes_[id];
  node.first = continues ? nodes_[parent].first : id;
  if (continues) node.length += nodes_[parent].length;
  if (parent != kNoNode) retain(parent);
  retainEvent(event);

  const std::size_t stride = pattern_.tallies.size();
  tallies_.resize(nodes_.size() * stride);
  for (std::size_t i = 0; i < stride; ++i) {
    if (pattern_.tallies[i].step != step) continue;
    TallyState& state = tallies_[id * stride + i] = continues ? tallies_[parent * stride + i] : TallyState{};
    add(pattern_.tallies[i], node, state);
  }
  return id;
}

void RunTree::release(RunId node) {
  for (; node != kNoNode && --nodes_[node].references == 0; node = nodes_[node].parent) {
    releaseEvent(nodes_[node].event);
    freeNodes_.push_back(node);
  }
}

void RunTree::add(const Tally& tally, const Node& node, TallyState& state) const {
  const Event& event = events_[node.event];
  const RowStore& rows = rows_[event.port];
  if (tally.kind == Tally::Kind::Nth) {
    if (node.length == tally.element) state.chosen = node.event;
    return;
  }
  if (rows.isNull(event.slot, tally.column)) return;
  ++state.count;
  if (tally.kind == Tally::Kind::Minimum || tally.kind == Tally::Kind::Maximum) {
    if (state.chosen == kNoEvent || beats(tally, event, events_[state.chosen])) state.chosen = node.event;
  } else if (tally.type == Type::Double) {
    state.sum += std::bit_cast<double>(rows.word(event.slot, tally.column));
  } else {
    state.exactSum += rows.word(event.slot, tally.column);
  }
}

bool RunTree::beats(const Tally& tally, const Event& event, const Event& best) const {
  const auto better = [&](const auto& a, const auto& b) { return tally.kind == Tally::Kind::Minimum ? a < b : a > b; };
  if (tally.type == Type::String) {
    return better(rows_[event.port].text(event.slot, tally.column), rows_[best.port].text(best.slot, tally.column));
  }
  const std::int64_t word = rows_[event.port].word(event.slot, tally.column);
  const std::int64_t bestWord = rows_[best.port].word(best.slot, tally.column);
  if (tally.type != Type::Double) return better(word, bestWord);
  return std::isnan(std::bit_cast<double>(word)) ||
         better(std::bit_cast<double>(word), std::bit_cast<double>(bestWord));
}

RunId RunTree::lastOfStep(RunId run, std::size_t step) const {
  while (nodes_[run].step > step) run = nodes_[nodes_[run].first].parent;
  return run;
}

std::pair<std::uint64_t, std::uint64_t> RunTree::gapAfter(RunId run, std::size_t step) const {
  const RunId after = nodes_[lastOfStep(run, step + 1)].first;
  return {lastPosition(nodes_[after].parent), lastPosition(after)};
}

bool RunTree::appendValue(const Reference& reference, RunId run, EventId offered, Column& to) const {
  if (reference.kind == Reference::Kind::Offered) {
    appendColumn(offered, reference.column, to);
    return true;
  }
  RunId node = lastOfStep(run, reference.step);
  if (reference.kind == Reference::Kind::Tally) {
    return appendTally(pattern_.tallies[reference.index], tallies_[node * pattern_.tallies.size() + reference.index],
                       to);
  }
  if (reference.kind == Reference::Kind::Length) {
    to.appendInteger(nodes_[node].length);
  } else if (reference.index >= nodes_[node].length) {
    to.appendNull();
  } else {
    for (std::size_t back = 0; back < reference.index; ++back) node = nodes_[node].parent;
    appendColumn(nodes_[node].event, reference.column, to);
  }
  return true;
}

void RunTree::appendColumn(EventId event, std::size_t column, Column& to) const {
  if (event == kNoEvent) return to.appendNull();
  rows_[events_[event].port].appendValue(events_[event].slot, column, to);
}

bool RunTree::appendTally(const Tally& tally, const TallyState& state, Column& to) const {
  if (tally.kind == Tally::Kind::Count) {
    to.appendInteger(state.count);
  } else if (tally.kind != Tally::Kind::Sum && tally.kind != Tally::Kind::Average) {
    appendColumn(state.chosen, tally.column, to);
  } else if (state.count == 0) {
    to.appendNull();
  } else if (to.type == Type::Double) {
    const double sum = tally.type == Type::Double ? state.sum : static_cast<double>(state.exactSum);
    to.appendReal(tally.kind == Tally::Kind::Average ? sum / state.count : sum);
  } else {
    const auto sum = static_cast<std::int64_t>(state.exactSum);
    if (sum == state.exactSum) {
      to.appendInteger(sum);
    } else {
      to.appendNull();
    }
    return sum == state.exactSum;
  }
  return true;
}

void RunTree::persist(Archive& archive) {
  for (RowStore& rows : rows_) archive(rows);
  archive(events_, freeEvents_, nodes_, freeNodes_, tallies_);
}

}  // namespace nostos
