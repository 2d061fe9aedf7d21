#include "operators/combining/join_index.h"

#include <algorithm>
#include <cmath>

#include "operators/expressions/expression.h"
#include "operators/expressions/kernel.h"
#include "operators/expressions/syntax.h"

namespace nostos {
namespace {

/// The side that all of an expression's columns come from.
std::optional<std::size_t> sideOf(const Expression& expression, std::size_t leftWidth) {
  const std::vector<std::size_t> columns = columnsOf(expression);
  const auto left = std::ranges::count_if(columns, [&](std::size_t column) { return column < leftWidth; });
  if (columns.empty() || (left != 0 && left != std::ssize(columns))) return std::nullopt;
  return left != 0 ? 0 : 1;
}

bool storedAlike(Type a, Type b) { return a == b || (isIntegral(a) && isIntegral(b)); }

std::vector<Type> typesOf(const std::vector<ExpressionPtr>& expressions) {
  std::vector<Type> types;
  types.reserve(expressions.size());
  for (const ExpressionPtr& expression : expressions) types.push_back(expression->type);
  return types;
}

/// The comparison in a term that SQL spells IS NOT DISTINCT FROM: NOT coalesce(a != b, isNull(a) != isNull(b)).
const Expression* comparisonOfSameness(const Expression& term) {
  if (term.function != "not" || term.arguments[0]->function != "coalesce") return nullptr;
  const std::vector<ExpressionPtr>& choices = term.arguments[0]->arguments;
  if (choices.size() != 2 || (choices[0]->function != "!=" && choices[0]->function != kDiffers) ||
      choices[1]->function != "!=")
    return nullptr;
  for (const std::size_t side : {0, 1}) {
    const Expression& test = *choices[1]->arguments[side];
    if (test.function != "isnull" ||
        expressionIdentity(*test.arguments[0]) != expressionIdentity(*choices[0]->arguments[side]))
      return nullptr;
  }
  return choices[0].get();
}

/// Null and NaN become zero, or empty text, so that they have a key.
ExpressionPtr alwaysMatchable(const ExpressionPtr& value) {
  const auto run = [](KernelRun& call) {
    const Column& values = *call.arguments[0];
    call.result.truncate(0);
    for (std::size_t row = 0; row < call.rows; ++row) {
      if (values.type == Type::String) {
        call.result.appendText(values.isNull(row) ? "" : values.text(row));
      } else {
        const bool isOdd = values.isNull(row) || (values.type == Type::Double && std::isnan(values.real(row)));
        call.result.appendInteger(isOdd ? 0 : values.integer(row));
      }
    }
  };
  return callExpression({.run = run, .readsNulls = true, .name = "matchable"}, value->type, {value});
}

}  // namespace

void setJoinOperator(PlanNode& node, const JoinCondition& condition,
                     const std::function<std::unique_ptr<Operator>(const JoinCondition&, const ColumnUse&)>& make) {
  node.makeOperator = std::bind_front(make, condition);
  if (condition.looseKeys == 0) return;
  JoinCondition earlier = condition;
  for (std::vector<ExpressionPtr>& keys : earlier.keys) keys.resize(keys.size() - condition.looseKeys);
  node.form = "loose-keys";
  node.earlierForms[""] = std::bind_front(make, earlier);
}

JoinCondition::JoinCondition(const ExpressionPtr& predicate, PlanNode& node)
    : schemas{node.inputs[0].info.schema, node.inputs[1].info.schema} {
  const std::size_t leftWidth = schemas[0].size();
  for (const std::size_t column : columnsOf(*predicate)) {
    node.reads.push_back(column < leftWidth ? InputColumn{0, column} : InputColumn{1, column - leftWidth});
  }
  const auto addKey = [&](const Expression& comparison) {
    const std::vector<ExpressionPtr>& sides = comparison.arguments;
    const auto first = storedAlike(sides[0]->type, sides[1]->type) ? sideOf(*sides[0], leftWidth) : std::nullopt;
    if (!first || sideOf(*sides[1], leftWidth) != 1 - *first) return false;
    keys[0].push_back(sides[*first]);
    keys[1].push_back(substituteColumns(sides[1 - *first], [&](const Expression& column) {
      return columnExpression(column.column - leftWidth, column.type);
    }));
    return true;
  };
  std::vector<ExpressionPtr> others;
  for (const ExpressionPtr& term : conjunctsOf(predicate)) {
    if (term->kind == Expression::Kind::Constant && term->constant == Value(true)) continue;
    if (term->function != "=" || !addKey(*term)) others.push_back(term);
  }
  for (const ExpressionPtr& term : others) {
    const Expression* comparison = comparisonOfSameness(*term);
    if (comparison == nullptr || !addKey(*comparison)) continue;
    for (std::vector<ExpressionPtr>& own : keys) own.back() = alwaysMatchable(own.back());
    ++looseKeys;
  }
  for (const std::size_t side : {0, 1}) {
    const EndShape& ends = node.inputs[side].info.ends;
    leavesInOrder[side] = !ends.open && ends.partition.empty() &&
                          (ends.order == EndShape::Order::Ascending || ends.order == EndShape::Order::Tumbling);
  }
  if (!others.empty()) rest = conjunctionOf(others);

  const bool givesBothSides = node.outputs[0].schema.size() > leftWidth;
  for (std::size_t i = 0; i < keys[0].size(); ++i) {
    const Expression& left = *keys[0][i];
    const Expression& right = *keys[1][i];
    if (left.kind != Expression::Kind::Column || right.kind != Expression::Kind::Column) continue;
    node.keys.push_back({{left.column, right.column}, {left.column}});
    if (givesBothSides) node.keys.back().outputs.push_back(leftWidth + right.column);
  }
}

namespace {

ColumnSet withThoseTested(ColumnSet kept, const JoinCondition& condition, std::size_t side) {
  if (!condition.rest) return kept;
  const std::size_t first = side * condition.schemas[0].size();
  for (const std::size_t column : columnsOf(*condition.rest))
    if (column >= first && column - first < condition.schemas[side].size()) kept[column - first] = true;
  return kept;
}

}  // namespace

JoinIndex::Side::Side(const JoinCondition& condition, std::size_t side, ColumnSet kept)
    : keyEvaluators(condition.keys[side].begin(), condition.keys[side].end()),
      leavesInOrder(condition.leavesInOrder[side]),
      rows(condition.schemas[side], withThoseTested(std::move(kept), condition, side)) {}

JoinIndex::JoinIndex(const JoinCondition& condition, std::array<ColumnSet, 2> kept)
    : leftWidth_(condition.schemas[0].size()),
      sides_{Side(condition, 0, std::move(kept[0])), Side(condition, 1, std::move(kept[1]))},
      table_(typesOf(condition.keys[0])) {
  for (const Schema& schema : condition.schemas) {
    for (const Field& field : schema) types_.push_back(field.type);
  }
  if (condition.rest) {
    rest_.emplace(condition.rest);
    restColumns_ = columnsOf(*condition.rest);
    gathered_.reserve(restColumns_.size());
    restArguments_.resize(leftWidth_ + condition.schemas[1].size());
  }
  for (const std::size_t column : restColumns_) {
    const std::size_t side = column < leftWidth_ ? 0 : 1;
    const std::size_t own = column - side * leftWidth_;
    restArguments_[column] = &gathered_.emplace_back(condition.schemas[side][own].type);
  }
}

void JoinIndex::begin(const Input& input, Output& output) {
  for (std::size_t index = 0; index < 2; ++index) {
    Side& side = sides_[index];
    side.batch = &input.batch(index);
    side.fromBatch = false;
    if (side.batch->empty()) continue;
    if (side.leavesInOrder) side.rows.borrowFrom(*side.batch);
    std::vector<ColumnPtr> values;
    std::vector<const Column*> parts;
    for (Evaluator& evaluator : side.keyEvaluators) {
      parts.push_back(values.emplace_back(evaluator.evaluate(*side.batch)).get());
      output.countFailures(evaluator.takeFailures());
    }
    side.keys.assign(parts, side.batch->size());
  }
}

void JoinIndex::addPairsOfBatch(std::size_t side, std::uint32_t& row, std::uint32_t end, std::size_t mostPairs) {
  // Locals, because the compiler must assume that writing a pair changes any member.
  const Keys& keys = sides_[side].keys;
  const Chains& links = sides_[1 - side].links;
  Selection own = std::move(pairs[side]);
  Selection others = std::move(pairs[1 - side]);
  constexpr std::uint32_t kRowsAtOnce = 8192;
  end = std::min(end, row + kRowsAtOnce);
  found_.resize(end);
  // No stored row has a null or NaN in its key, so such a key is never found.
  table_.findAll(keys, row, end, found_.data());
  const KeyId* found = found_.data();
  const std::array<Chain, 2>* chains = chains_.data();
  own.reserve(own.size() + end - row);
  others.reserve(others.size() + end - row);
  std::uint32_t at = row;
  for (; at < end && own.size() < mostPairs; ++at) {
    if (found[at] == kNoKey) continue;
    const Chain chain = chains[found[at]][1 - side];
    for (Slot other = chain.first; other != kNoSlot; other = other == chain.last ? kNoSlot : links.next(other)) {
      own.push_back(at);
      others.push_back(other);
    }
  }
  row = at;
  pairs[side] = std::move(own);
  pairs[1 - side] = std::move(others);
}

std::optional<Batch> JoinIndex::withOnlyPartners(std::size_t side, std::span<const std::size_t> kept) {
  const Batch& batch = *sides_[side].batch;
  found_.resize(batch.size());
  if (!table_.findAll(sides_[side].keys, 0, batch.size(), found_.data())) return std::nullopt;
  const std::array<Chain, 2>* chains = chains_.data();
  Slot several = 0;
  for (KeyId& keyThenSlot : found_) {
    const Chain chain = chains[keyThenSlot][1 - side];
    several |= (chain.first ^ chain.last) | static_cast<Slot>(chain.empty());
    keyThenSlot = chain.first;
  }
  if (several != 0) return std::nullopt;
  Batch joined{std::vector<ColumnPtr>(types_.size()), batch.starts, batch.ends};
  for (const std::size_t column : kept) {
    const std::size_t from = column < leftWidth_ ? 0 : 1;
    const std::size_t own = column - from * leftWidth_;
    if (from == side) {
      joined.columns[column] = batch.columns[own];
      continue;
    }
    Column values(types_[column]);
    sides_[from].rows.appendValues(found_, own, values);
    joined.columns[column] = share(std::move(values));
  }
  return joined;
}

Slot JoinIndex::insert(std::size_t side, std::size_t row) {
  Side& to = sides_[side];
  if (table_.isLarge()) {
    constexpr std::size_t kFar = 12;
    constexpr std::size_t kNear = 5;
    prefetch(chains_, table_.guess(to.keys, row + kFar));
    if (const KeyId soon = table_.guess(to.keys, row + kNear); soon < chains_.size()) {
      to.links.prefetchLinks(chains_[soon][side].last);
      sides_[1 - side].links.prefetchLinks(chains_[soon][1 - side].first);
    }
  }
  const Slot slot = to.rows.add(*to.batch, row);
  const KeyId key = entryFor(to.keyOf, slot) = canMatch(side, row) ? table_.insert(to.keys, row) : kNoKey;
  if (key != kNoKey) to.links.append(entryFor(chains_, key)[side], slot);
  return slot;
}

void JoinIndex::prefetchErase(std::size_t side, Slot slot, int stage) const {
  const Side& from = sides_[side];
  if (slot >= from.keyOf.size()) return;
  if (stage == 0) {
    prefetch(from.keyOf, slot);
    from.links.prefetchLinks(slot);
  } else if (stage == 1) {
    prefetch(chains_, from.keyOf[slot]);
    table_.prefetchKey(from.keyOf[slot]);
    if (from.links.has(slot)) from.links.prefetchLinks(from.links.next(slot));
  } else {
    table_.prefetchSlot(from.keyOf[slot]);
  }
}

void JoinIndex::erase(std::size_t side, Slot slot) {
  Side& from = sides_[side];
  from.erased.push_back(slot);
  const KeyId key = std::exchange(from.keyOf[slot], kNoKey);
  if (key == kNoKey) return;
  from.links.remove(chains_[key][side], slot);
  if (chains_[key][0].empty() && chains_[key][1].empty()) table_.erase(key);
}

void JoinIndex::appendColumn(std::size_t column, Column& to) const {
  const std::size_t index = column < leftWidth_ ? 0 : 1;
  const Side& side = sides_[index];
  column -= index * leftWidth_;
  if (side.fromBatch) {
    to.appendRows(side.batch->column(column), pairs[index]);
  } else {
    side.rows.appendValues(pairs[index], column, to);
  }
}

void JoinIndex::filterPairs(Output& output) {
  if (!rest_ || pairs[0].empty()) return;
  for (std::size_t i = 0; i < restColumns_.size(); ++i) {
    gathered_[i].truncate(0);
    appendColumn(restColumns_[i], gathered_[i]);
  }
  const Selection& passed = rest_->select(restArguments_, pairs[0].size());
  output.countFailures(rest_->takeFailures());
  for (Selection& rows : pairs) {
    for (std::size_t i = 0; i < passed.size(); ++i) rows[i] = rows[passed[i]];
    rows.resize(passed.size());
  }
}

void JoinIndex::appendPairs(BatchBuilder& to) const {
  if (pairs[0].empty()) return;
  for (const std::size_t column : to.kept()) appendColumn(column, to.column(column));
}

void JoinIndex::clearPairs() {
  for (Selection& rows : pairs) rows.clear();
  for (Side& side : sides_) {
    for (const Slot slot : side.erased) side.rows.release(slot);
    side.erased.clear();
  }
}

void JoinIndex::persist(Archive& archive) {
  for (Side& side : sides_) archive(side.rows, side.links, side.keyOf, side.erased);
  archive(table_, chains_);
}

std::array<ColumnSet, 2> splitColumns(const ColumnSet& both, std::size_t leftWidth) {
  const auto border = both.begin() + static_cast<std::ptrdiff_t>(leftWidth);
  return {ColumnSet(both.begin(), border), ColumnSet(border, both.end())};
}

}  // namespace nostos
