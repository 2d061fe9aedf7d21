#include "tests/property/random_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace nostos::naive {
namespace {

constexpr std::size_t kMostRows = 40;

Schema usualColumns() { return {{"ts", Type::Timestamp}, {"k", Type::String}, {"v", Type::Long}, {"x", Type::Double}}; }

}  // namespace

RandomPlan::RandomPlan(std::uint64_t seed, Focus focus) : dice_(seed) {
  for (std::int64_t count = dice_.between(1, 3); count > 0; --count) usable_.push_back(addSource(false));
  for (std::int64_t count = dice_.between(1, 7); count > 0; --count) {
    std::size_t stream = focus == Focus::Patterns && !dice_.oneIn(4) ? addPattern() : addOperator();
    if (dice_.oneIn(4)) stream = addSelect(stream);
    if (!std::ranges::equal(statements_[stream].schema, usualColumns(), {}, &Field::name, &Field::name))
      stream = addMap(stream);
    const std::size_t rows = statements_[stream].rows.size();
    if (rows <= kMostRows && (rows > 0 || dice_.oneIn(4))) usable_.push_back(stream);
  }
}

std::string RandomPlan::script() const {
  std::string text;
  for (const Statement& statement : statements_) {
    const std::string source =
        fmt::format("INPUT({{source='{}', schema=[['ts', '{}'], ['k', 'String'], ['v', 'Long'], ['x', 'Double']]}})",
                    statement.name, statement.isTable ? "Timestamp" : "StartTimestamp");
    text += fmt::format("{} = {}\n", statement.name, statement.call.empty() ? source : statement.call);
  }
  return text;
}

void RandomPlan::doubleInput(bool newKeys) {
  Time first = 0;
  Time last = 0;
  for (const Statement& source : statements_) {
    if (!source.call.empty() || source.isTable || source.rows.empty()) continue;
    first = std::min(first, source.rows.front().start);
    last = std::max(last, source.rows.back().start);
  }
  for (Statement& source : statements_) {
    for (Row row : source.call.empty() && !source.isTable ? source.rows : Rows()) {
      row.start += last - first + kMillisecond;
      row.values[kTs] = Timestamp{row.start};
      if (auto* key = std::get_if<std::string>(&row.values[kK]); key && newKeys) *key += std::to_string(row.start);
      if (dice_.oneIn(50)) row.values[kX] = dice_.oneOf({std::nan(""), HUGE_VAL, -HUGE_VAL, -0.0, 1e16});
      source.rows.push_back(std::move(row));
    }
  }
}

std::size_t RandomPlan::addSource(bool isTable) {
  Statement source{.schema = usualColumns(), .name = fmt::format("s{}", statements_.size()), .isTable = isTable};
  const std::size_t nullRarity = dice_.oneOf({4, 12, 1000});
  const auto orNull = [&](const Value& value) { return dice_.oneIn(nullRarity) ? Value() : value; };
  Time time = milliseconds(-25, 5);
  for (std::int64_t count = dice_.oneIn(15) ? 0 : dice_.between(1, dice_.oneOf({6, 14, 30})); count > 0; --count) {
    time += dice_.oneOf({0, 0, 0, 1, 1, 1, 2, 3, 4, 13}) * kMillisecond;
    source.rows.push_back({{Timestamp{time}, orNull(std::string(dice_.oneOf({"a", "a", "b", "b", "c", ""}))),
                            orNull(dice_.between(-1, 4)), orNull(static_cast<double>(dice_.between(-9, 30)) / 10)},
                           isTable ? kBeginning : time});
    source.lastSourceTime = source.rows.back().start;
  }
  statements_.push_back(source);
  return statements_.size() - 1;
}

std::size_t RandomPlan::add(Statement statement) {
  Inputs inputs;
  for (const std::size_t input : statement.inputs) {
    statement.call += (statement.call.ends_with('(') ? "" : ", ") + statements_[input].name;
    statement.lastSourceTime = std::max(statement.lastSourceTime, statements_[input].lastSourceTime);
    inputs.push_back(statements_[input].rows);
  }
  statement.call += ')';
  statement.name = fmt::format("s{}", statements_.size());
  statement.rows = statement.define(inputs);
  statements_.push_back(std::move(statement));
  return statements_.size() - 1;
}

std::size_t RandomPlan::addUnary(const std::string& call, std::size_t input,
                                 const std::function<Rows(const Rows&)>& define) {
  return add({call, statements_[input].schema, {input}, [define](const Inputs& inputs) { return define(inputs[0]); }});
}

std::size_t RandomPlan::addRelational(const std::string& call, Schema schema, std::vector<std::size_t> inputs,
                                      const std::function<Bag(const std::vector<Bag>&)>& define) {
  return add({call, std::move(schema), std::move(inputs),
              [define](const Inputs& rows) { return overSnapshots(rows, define); }, Precision::Snapshots});
}

std::size_t RandomPlan::anyStream() { return dice_.oneIn(2) ? usable_.back() : usable_[dice_.below(usable_.size())]; }

std::pair<Columns, std::string> RandomPlan::grouping(std::string_view parameter, std::string_view prefix) {
  const auto columns = dice_.oneOf<Columns>({{}, {}, {kK}, {kK}, {kV}, {kK, kV}});
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const std::size_t column : columns) names.push_back(fmt::format("'{}{}'", prefix, usualColumns()[column].name));
  return {columns, columns.empty() ? "" : fmt::format("{}=[{}], ", parameter, fmt::join(names, ", "))};
}

std::size_t RandomPlan::addOperator() {
  const auto windowed = [&] { return dice_.oneIn(3) ? anyStream() : addWindow(anyStream()); };
  switch (dice_.below(12)) {
    case 0: return dice_.oneIn(2) ? addSelect(anyStream()) : addMap(anyStream());
    case 1:
    case 2: return addRowOperator(anyStream());
    case 3: return addRestamping(anyStream());
    case 4: return addWindow(anyStream());
    case 5:
    case 6: return addAggregate(windowed());
    case 7: return addPattern();
    default: {
      const std::size_t first = windowed();
      const std::size_t second = windowed();
      return dice_.oneIn(2) ? addJoin(first, second) : addBagOperator(first, second);
    }
  }
}

std::size_t RandomPlan::addSelect(std::size_t input) {
  const Term predicate = term(input, Type::Boolean);
  return addUnary(fmt::format("SELECT({{predicate='{}'}}", predicate.text), input,
                  [predicate](const Rows& rows) { return select(rows, predicate.holds()); });
}

std::size_t RandomPlan::addMap(std::size_t input) {
  std::vector<std::string> entries;
  std::vector<Formula> formulas;
  for (const Field& field : usualColumns()) {
    const Term value = randomTerm(dice_, statements_[input].schema, field.type, dice_.oneOf({0, 0, 1, 2}));
    entries.push_back(fmt::format("['{}', '{}']", value.text, field.name));
    formulas.push_back(value.value);
  }
  return add({fmt::format("MAP({{expressions=[{}]}}", fmt::join(entries, ", ")),
              usualColumns(),
              {input},
              [formulas](const Inputs& inputs) { return map(inputs[0], formulas); }});
}

std::size_t RandomPlan::addRenamed(std::size_t input) {
  Schema schema = usualColumns();
  for (Field& field : schema) field.name = "r" + field.name;
  return add(
      {"RENAME({aliases=['rts', 'rk', 'rv', 'rx']}", schema, {input}, [](const Inputs& inputs) { return inputs[0]; }});
}

}  // namespace nostos::naive
