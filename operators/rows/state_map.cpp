#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>

#include "nostos/evaluator.h"
#include "nostos/text.h"
#include "nostos/timing.h"
#include "operators/expressions/expression.h"
#include "operators/rows/row_operators.h"
#include "operators/state/key_table.h"
#include "operators/state/ring.h"
#include "operators/state/row_store.h"

namespace nostos {
namespace {

constexpr std::size_t kLongestHistory = 1'000'000;

struct Lookback {
  std::size_t rows;
  std::size_t column;
};

/// Expressions see the input's columns, then one for each lookback, then one for each output that is fed back.
struct StateMapPlan {
  Schema input;
  std::vector<std::size_t> groupBy;
  std::vector<Lookback> lookbacks;
  std::vector<std::size_t> fedBack;
  std::vector<ExpressionPtr> expressions;
  bool keepsInput = false;
  bool allowsNull = false;
};

class StateMap final : public Operator {
 public:
  explicit StateMap(StateMapPlan plan)
      : plan_(std::move(plan)),
        evaluators_(plan_.expressions.begin(), plan_.expressions.end()),
        groups_(plan_.input, plan_.groupBy),
        earlier_(plan_.input, lookedAt(plan_)) {
    for (const Lookback& lookback : plan_.lookbacks) depth_ = std::max(depth_, lookback.rows);
  }

  void process(const Input& input, Output& output) override {
    if (input.batch().empty()) return;
    const Batch rows = withLookbacks(input.batch());
    if (rows.empty()) return;
    Batch result{{}, rows.starts, rows.ends};
    if (plan_.keepsInput) result.columns.assign(rows.columns.begin(), rows.columns.begin() + plan_.input.size());
    if (plan_.fedBack.empty()) {
      for (Evaluator& evaluator : evaluators_) result.columns.push_back(evaluator.evaluate(rows));
    } else {
      for (Column& column : evaluateRowByRow(rows)) result.columns.push_back(share(std::move(column)));
    }
    for (Evaluator& evaluator : evaluators_) output.countFailures(evaluator.takeFailures());
    output.emit(std::move(result));
  }

  void persist(Archive& archive) override { archive(groups_, earlier_, histories_, previous_); }

 private:
  static ColumnSet lookedAt(const StateMapPlan& plan) {
    ColumnSet columns(plan.input.size());
    for (const Lookback& lookback : plan.lookbacks) columns[lookback.column] = true;
    return columns;
  }

  /// Also drops the rows that lack history, and notes the groups of the others.
  Batch withLookbacks(Batch batch) {
    std::vector<Column> values;
    values.reserve(plan_.lookbacks.size());
    for (const Lookback& lookback : plan_.lookbacks) values.emplace_back(plan_.input[lookback.column].type);
    Selection complete;
    groupOfRow_.clear();
    keys_.assign(batch, plan_.groupBy);
    for (std::uint32_t row = 0; row < batch.size(); ++row) {
      const KeyId group = groupOf(row);
      Ring<Slot>& history = histories_[group];
      if (plan_.allowsNull || history.size() == depth_) {
        complete.push_back(row);
        groupOfRow_.push_back(group);
        for (std::size_t i = 0; i < values.size(); ++i) {
          const auto [rows, column] = plan_.lookbacks[i];
          if (history.size() < rows) {
            values[i].appendNull();
          } else {
            earlier_.appendValue(history.back(rows), column, values[i]);
          }
        }
      }
      if (depth_ == 0) continue;
      if (const auto oldest = history.push(earlier_.add(batch, row), depth_)) earlier_.release(*oldest);
    }
    batch = batch.filter(complete);
    for (Column& column : values) batch.columns.push_back(share(std::move(column)));
    return batch;
  }

  KeyId groupOf(std::size_t row) {
    const KeyId group = groups_.insert(keys_, row);
    if (group < histories_.size()) return group;
    histories_.emplace_back();
    for (const std::size_t output : plan_.fedBack) previous_.emplace_back(plan_.expressions[output]->type).appendNull();
    return group;
  }

  std::vector<Column> evaluateRowByRow(const Batch& batch) {
    const std::size_t width = batch.columns.size();
    std::vector<Column> cells(width);
    std::vector<const Column*> arguments(width + plan_.fedBack.size());
    std::vector<std::size_t> read;
    std::vector<Column> results;
    for (const ExpressionPtr& expression : plan_.expressions) {
      results.emplace_back(expression->type);
      for (const std::size_t column : columnsOf(*expression)) {
        if (column >= width || arguments[column] != nullptr) continue;
        cells[column].type = batch.column(column).type;
        arguments[column] = &cells[column];
        read.push_back(column);
      }
    }
    const auto set = [](Column& cell, const Column& from, std::size_t row) {
      cell.truncate(0);
      cell.appendRow(from, row);
    };
    for (std::size_t row = 0; row < batch.size(); ++row) {
      Column* previous = &previous_[groupOfRow_[row] * plan_.fedBack.size()];
      for (const std::size_t column : read) set(cells[column], batch.column(column), row);
      for (std::size_t i = 0; i < plan_.fedBack.size(); ++i) arguments[width + i] = previous + i;
      for (std::size_t i = 0; i < results.size(); ++i) results[i].appendRow(evaluators_[i].evaluate(arguments, 1), 0);
      for (std::size_t i = 0; i < plan_.fedBack.size(); ++i) set(previous[i], results[plan_.fedBack[i]], row);
    }
    return results;
  }

  StateMapPlan plan_;
  std::size_t depth_ = 0;
  std::vector<Evaluator> evaluators_;
  Keys keys_;
  std::vector<KeyId> groupOfRow_;
  KeyTable groups_;
  RowStore earlier_;
  std::vector<Ring<Slot>> histories_;
  /// One value for each group and output that is fed back.
  std::vector<Column> previous_;
};

/// The schema that the expressions see. What is fed back starts as Long.
Schema findStateColumns(const std::vector<MapEntry>& entries, StateMapPlan& plan) {
  constexpr std::string_view kLast = "__last_";
  constexpr std::string_view kPrevious = "__prev.";
  Schema schema = plan.input;
  Schema fedBack;
  Schema outputs;
  for (const MapEntry& entry : entries) outputs.push_back({entry.name.value_or(entry.expression.asString())});
  for (const MapEntry& entry : entries) {
    for (const std::string& name : columnNamesIn(entry.expression.text)) {
      const auto isIt = [&](const Field& field) { return sameName(field.name, name); };
      if (std::ranges::any_of(schema, isIt) || std::ranges::any_of(fedBack, isIt)) continue;
      const std::size_t dot = name.find('.');
      const Place place = entry.expression.text.placeAt(
          std::min(entry.expression.asString().find(name), entry.expression.asString().size()));
      if (lowerCase(name).starts_with(kPrevious)) {
        plan.fedBack.push_back(findColumn(outputs, name.substr(dot + 1), place));
        fedBack.push_back({name});
      } else if (lowerCase(name).starts_with(kLast) && dot != std::string::npos) {
        std::size_t rows = 0;
        if (!absl::SimpleAtoi(name.substr(kLast.size(), dot - kLast.size()), &rows) || rows == 0 ||
            rows > kLongestHistory) {
          throw PlanError(place, fmt::format("in __last_n, n must be from 1 to {}", kLongestHistory));
        }
        plan.lookbacks.push_back({rows, findColumn(plan.input, name.substr(dot + 1), place)});
        schema.push_back({name, plan.input[plan.lookbacks.back().column].type});
      }
    }
  }
  schema.insert(schema.end(), fedBack.begin(), fedBack.end());
  return schema;
}

/// An output's type may depend on itself, so each is tried until it gives the type that was assumed for it.
void inferFedBackTypes(const Call& call, const std::vector<MapEntry>& entries, const StateMapPlan& plan,
                       Schema& schema) {
  const std::size_t first = schema.size() - plan.fedBack.size();
  for (std::size_t round = 0; round <= plan.fedBack.size(); ++round) {
    const Schema before = schema;
    for (std::size_t i = 0; i < plan.fedBack.size(); ++i) {
      Type& type = schema[first + i].type;
      for (const Type guess : {type, Type::Double, Type::Boolean, Type::String, Type::Timestamp}) {
        const Type kept = std::exchange(type, guess);
        try {
          type = call.expression(entries[plan.fedBack[i]].expression, schema)->type;
          break;
        } catch (const PlanError&) {
          type = kept;
        }
      }
    }
    if (std::ranges::equal(before, schema, {}, &Field::type, &Field::type)) return;
  }
}

PlanNode bindStateMap(const Call& call) {
  StateMapPlan plan{.input = call.input().schema,
                    .groupBy = call.columns("group_by"),
                    .keepsInput = call.flag("keepInput", false),
                    .allowsNull = call.flag("allowNullInOutput", false)};
  const std::vector<MapEntry> entries = MapEntry::listOf(call);
  Schema visible = findStateColumns(entries, plan);
  inferFedBackTypes(call, entries, plan, visible);

  PlanNode node = call.node();
  StreamInfo& result = node.outputs[0];
  node.lineage.emplace();
  if (plan.keepsInput) {
    node.copiesColumnsOf(0);
  } else {
    result.schema.clear();
  }
  if (!plan.keepsInput && !result.ends.partition.empty()) result.ends = {EndShape::Order::Any, result.ends.open};
  node.keyedBy(plan.groupBy);
  for (PartitionKey& key : node.keys) key.outputs.resize(plan.keepsInput ? 1 : 0);
  for (const Lookback& lookback : plan.lookbacks) node.reads.push_back({0, lookback.column});
  if (!plan.allowsNull && !plan.lookbacks.empty()) {
    const auto furthest = static_cast<std::int64_t>(std::ranges::max(plan.lookbacks, {}, &Lookback::rows).rows);
    node.timing = share(Timing{.ports = {{.least = furthest + 1}}});
  }
  for (const MapEntry& entry : entries) {
    const ExpressionPtr& expression = plan.expressions.emplace_back(call.expression(entry.expression, visible));
    result.schema.push_back(entry.field(*expression, plan.input));
    node.lineage->emplace_back();
    for (const std::size_t column : columnsOf(*expression)) {
      if (column < plan.input.size()) node.reads.push_back({0, column});
    }
  }
  for (std::size_t i = 0; i < plan.fedBack.size(); ++i) {
    if (plan.expressions[plan.fedBack[i]]->type != visible[visible.size() - plan.fedBack.size() + i].type) {
      entries[plan.fedBack[i]].expression.fail("its type depends on itself; fix it with toLong, toDouble or toString");
    }
  }
  // The expressions know these only by their positions after the input's columns.
  std::string meaning = fmt::format("{}", fmt::join(plan.fedBack, ","));
  for (const auto& [rows, column] : plan.lookbacks) meaning += fmt::format(" {}:{}", rows, column);
  for (const ExpressionPtr& expression : plan.expressions) meaning += ";" + expressionIdentity(*expression);
  call.get("expressions").means(meaning);
  node.growthHint = "it remembers every group, so group by fewer values";
  node.makeOperator = [plan](const ColumnUse& /*use*/) { return std::make_unique<StateMap>(plan); };
  return node;
}

}  // namespace

OperatorSpec stateMapSpec() {
  return {
      .name = "STATEMAP",
      .help =
          "MAP with a memory: `__last_n.column` is the value n rows earlier in the group, and `__prev.name` is "
          "the group's previous output, null at first.",
      .example =
          "smooth = STATEMAP({expressions=['ts', ['coalesce(0.9 * __prev.ewma + 0.1 * temp, temp)', 'ewma']]}, plant)",
      .parameters = {{"expressions", "expressions", "Each is 'expression' or ['expression', 'name'].", true},
                     {"keepInput", "Boolean", "Put the input's columns first."},
                     {"group_by", "columns", "Each group has its own memory."},
                     {"allowNullInOutput", "Boolean",
                      "Read missing earlier rows as null instead of dropping the row."}},
      .bind = bindStateMap};
}

}  // namespace nostos
