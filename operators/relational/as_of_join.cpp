#include <algorithm>

#include "operators/combining/combining.h"
#include "operators/combining/join_index.h"
#include "operators/expressions/expression.h"
#include "operators/relational/relational.h"
#include "operators/state/exchange.h"
#include "operators/state/result_rows.h"

namespace nostos {
namespace {

constexpr std::size_t kVersions = 0;
constexpr std::size_t kEvents = 1;

struct AsOfPlan {
  JoinCondition condition;
  Schema output;
  bool looksAhead;
  bool isStrict;
  bool outer;
};

/// The versions are input 0, so those of an instant are known before its events come.
class alignas(kPartAlignment) AsOfJoin final : public Operator {
 public:
  AsOfJoin(const AsOfPlan& plan, const ColumnSet& used, bool asPart)
      : plan_(plan),
        width_(plan.condition.schemas[kVersions].size()),
        used_(splitColumns(used, width_)),
        keys_{SideKeys(plan.condition, kVersions), SideKeys(plan.condition, kEvents)},
        table_(plan.condition.keyTypes()),
        versions_(plan.condition.schemas[kVersions], used_[kVersions]),
        events_(plan.condition.schemas[kEvents], used_[kEvents]),
        results_(plan.output, used) {
    // An event takes its position along.
    if (asPart) used_[kEvents].push_back(true);
  }

  void process(const Input& input, Output& output) override {
    for (const std::size_t port : {kVersions, kEvents}) keys_[port].evaluate(input.batch(port), output);
    // No key is ever forgotten, so only those that are missing now need another look.
    found_.resize(input.batch(kEvents).size());
    if (!plan_.looksAhead && !found_.empty()) table_.findAll(keys_[kEvents], 0, found_.size(), found_.data());
    for (const RowRun& run : input.runs) {
      const Batch& batch = input.batch(run.port);
      if (run.port == kEvents && !plan_.looksAhead) {
        lookBack(batch, run);
        continue;
      }
      for (std::uint32_t row = run.begin; row < run.end; ++row) {
        if (run.port == kVersions) {
          addVersion(batch, row, output);
        } else {
          lookAhead(batch, row, output);
        }
      }
    }
    if (!matched_.empty()) emitMatched(input.batch(kEvents), output);
    for (const Slot slot : std::exchange(replaced_, {})) versions_.release(slot);
    if (input.finished() && plan_.outer) {
      for (Key& key : byKey_) giveWaiting(key, kNoSlot, kLastInstant, output);
    }
    results_.flush(output);
  }

  void persist(Archive& archive) override { archive(table_, byKey_, versions_, events_, links_); }

 private:
  struct Key {
    /// The start of the latest version.
    Time since = kBeginning;
    Slot latest = kNoSlot;
    /// The last one before that instant.
    Slot earlier = kNoSlot;
    Chain waiting;
  };

  void addVersion(const Batch& batch, std::uint32_t row, Output& output) {
    if (keys_[kVersions].unmatchable(row)) return;
    Key& key = entryFor(byKey_, table_.insert(keys_[kVersions], row));
    if (key.since != batch.start(row)) std::swap(key.latest, key.earlier);
    if (key.latest != kNoSlot) replaced_.push_back(key.latest);
    key.latest = versions_.add(batch, row);
    key.since = batch.start(row);
    giveWaiting(key, key.latest, key.since, output);
  }

  void lookBack(const Batch& batch, const RowRun& run) {
    std::size_t count = matched_.size();
    matched_.resize(count + run.end - run.begin);
    partners_.resize(matched_.size());
    const bool isStrict = plan_.isStrict;
    const bool outer = plan_.outer;
    for (std::uint32_t row = run.begin, end = run.end; row < end; ++row) {
      const KeyId id = found_[row] != kNoKey ? found_[row] : table_.find(keys_[kEvents], row);
      Slot version = kNoSlot;
      if (id != kNoKey)
        version = isStrict && byKey_[id].since == batch.start(row) ? byKey_[id].earlier : byKey_[id].latest;
      matched_[count] = row;
      partners_[count] = version;
      count += outer || version != kNoSlot ? 1 : 0;
    }
    matched_.resize(count);
    partners_.resize(count);
  }

  void emitMatched(const Batch& events, Output& output) {
    Batch result = withOnly({events.columns, events.starts, nullptr}, used_[kEvents]).filter(matched_);
    result.columns.insert(result.columns.begin(), width_, nullptr);
    for (std::size_t i = 0; i < width_; ++i) {
      if (!used_[kVersions][i]) continue;
      Column column(plan_.output[i].type);
      if (plan_.outer) {
        for (const Slot slot : partners_) appendVersion(slot, i, column);
      } else {
        versions_.appendValues(partners_, i, column);
      }
      result.columns[i] = share(std::move(column));
    }
    matched_.clear();
    partners_.clear();
    output.emit(std::move(result));
  }

  void lookAhead(const Batch& batch, std::uint32_t row, Output& output) {
    if (keys_[kEvents].unmatchable(row) && !plan_.outer) return;
    Key& key = entryFor(byKey_, table_.insert(keys_[kEvents], row));
    links_.append(key.waiting, events_.add(batch, row));
    if (!plan_.isStrict && key.since == batch.start(row)) giveWaiting(key, key.latest, key.since, output);
  }

  void giveWaiting(Key& key, Slot version, Time instant, Output& output) {
    for (Slot event = std::exchange(key.waiting, {}).first; event != kNoSlot; event = links_.next(event)) {
      for (const std::size_t column : results_.kept()) {
        if (column < width_) {
          appendVersion(version, column, results_.column(column));
        } else {
          events_.appendValue(event, column - width_, results_.column(column));
        }
      }
      events_.release(event);
      results_.appendInterval(instant, kInfinity);
      results_.flushIfFull(output);
    }
  }

  void appendVersion(Slot slot, std::size_t column, Column& to) const {
    if (slot == kNoSlot) return to.appendNull();
    versions_.appendValue(slot, column, to);
  }

  AsOfPlan plan_;
  std::size_t width_;
  std::array<ColumnSet, 2> used_;
  std::array<SideKeys, 2> keys_;
  Buffer<KeyId> found_;
  Selection matched_;
  Selection partners_;
  /// Versions that `partners_` may still name.
  std::vector<Slot> replaced_;

  KeyTable table_;
  std::vector<Key> byKey_;
  RowStore versions_;
  RowStore events_;
  Chains links_;
  ResultRows results_;
};

/// The predicate's comparison of the two times.
struct Nearness {
  std::array<std::size_t, 2> columns;
  bool looksAhead;
  bool isStrict;
};

std::optional<Nearness> nearnessIn(const Expression& term, std::size_t width) {
  const auto isTime = [](const ExpressionPtr& side) {
    return side->kind == Expression::Kind::Column && side->type == Type::Timestamp;
  };
  const bool isLess = term.function.starts_with('<');
  if ((!isLess && !term.function.starts_with('>')) || !std::ranges::all_of(term.arguments, isTime)) return std::nullopt;
  const std::size_t first = term.arguments[0]->column;
  const std::size_t second = term.arguments[1]->column;
  if ((first < width) == (second < width)) return std::nullopt;
  return Nearness{
      {std::min(first, second), std::max(first, second) - width}, isLess != (first < width), term.function.size() == 1};
}

PlanNode bindAsOfJoin(const Call& call) {
  const Literal& text = call.get("predicate");
  const std::size_t width = call.input(kVersions).schema.size();
  std::vector<ExpressionPtr> equalities;
  std::optional<Nearness> nearness;
  for (const ExpressionPtr& term : conjunctsOf(call.predicate(text, sideBySide(call.input(0), call.input(1))))) {
    const bool wasFound = nearness.has_value();
    if (!wasFound) nearness = nearnessIn(*term, width);
    if (wasFound || !nearness) equalities.push_back(term);
  }
  constexpr const char* kForm =
      "an as-of join takes one comparison of two time columns, and otherwise only equalities between its sides";
  if (!nearness) text.fail(kForm);

  std::vector<Stream> inputs = call.inputs;
  for (const std::size_t port : {kVersions, kEvents})
    inputs[port] = inTimeOrder(call.node(), inputs[port], nearness->columns[port]);
  PlanNode node = endlessNode(call, inputs);
  StreamInfo& result = node.outputs[0];
  result.unit = call.input(kEvents).unit;
  result.schema = sideBySide(call.input(0), call.input(1));
  for (Field& field : std::span(result.schema).first(width)) {
    field.isEventTime = false;
    if (field.type == Type::Timestamp && field.unit == 0) field.unit = call.input(kVersions).unit;
  }
  const AsOfPlan plan{JoinCondition(conjunctionOf(equalities), node), result.schema, nearness->looksAhead,
                      nearness->isStrict, call.flag("outer", false)};
  if (plan.condition.rest) text.fail(kForm);
  for (PartitionKey& key : node.keys) key.outputs.erase(key.outputs.begin());
  node.copiesColumnsOf(0);
  node.copiesColumnsOf(1);
  node.times.resize(width);
  if (!plan.looksAhead) std::ranges::move(timesOf(inputs[kEvents]), std::back_inserter(node.times));
  node.times.resize(result.schema.size());
  node.timing = share(Timing{.ports = {{.least = plan.outer ? 0 : 1, .triggers = plan.looksAhead}}});
  node.growthHint = "it keeps the latest row of every key, and each row that waits for a later one";
  setSplitForm(node, "", [plan](const ColumnUse& use) {
    KeySplit split{
        .used = use.inputs,
        .makesTokens = false,
        .fewestThreads = kThreadsForCheapRows,
        .make = [plan, used = use.outputs[0]](bool asPart) { return std::make_unique<AsOfJoin>(plan, used, asPart); }};
    // No row completes those that still wait at the end of input.
    if (!plan.looksAhead) split.keys = {plan.condition.keys[0], plan.condition.keys[1]};
    return split;
  });
  return node;
}

}  // namespace

OperatorSpec asOfJoinSpec() {
  return {.name = "ASOFJOIN",
          .help =
              "Each row of input 1, after the columns of the matching row of input 0 that is nearest to it in time. "
              "It has the base unit of input 1.",
          .example =
              "peaks = SELECT({predicate='temp > 90'}, plant)\nnow = PROJECT({attributes=['ts', 'machine']}, plant)\n"
              "since = ASOFJOIN({predicate='peaks.machine = now.machine AND now.ts >= peaks.ts'}, peaks, now)",
          .parameters = {{"predicate", "predicate", "Equalities, and one of <, <=, > and >= between two time columns.",
                          true},
                         {"outer", "Boolean", "Keep a row without a match, with nulls."}},
          .minInputs = 2,
          .maxInputs = 2,
          .bind = bindAsOfJoin};
}

}  // namespace nostos
