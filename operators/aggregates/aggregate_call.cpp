#include "operators/aggregates/aggregate_call.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>

#include "nostos/catalogue.h"
#include "nostos/text.h"
#include "operators/expressions/expression.h"

namespace nostos {
namespace {

std::optional<double> percentNamed(const std::string& name) {
  if (sameName(name, "MEDIAN")) return 50;
  double percent = 0;
  const bool isPercentile = name.size() > 1 && sameName(name.substr(0, 1), "P") && absl::ascii_isdigit(name[1]) &&
                            absl::SimpleAtod(name.substr(1), &percent) && percent <= 100;
  return isPercentile ? std::optional(percent) : std::nullopt;
}

bool isAmong(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

const AggregateSpec& specOf(const Catalogue& catalogue, const Literal& function) {
  const auto& known = catalogue.aggregates();
  auto found = known.find(lowerCase(function.asString()));
  if (found == known.end() && percentNamed(function.asString())) found = known.find("median");
  if (found != known.end()) return *found->second;
  std::vector<std::string> names;
  for (const auto& entry : known) names.push_back(entry.second->name);
  throw PlanError(function.text.placeAt(0), unknownName("aggregate function", function.asString(), names));
}

/// Puts the time first, and takes the rows' own if none is given.
void supplyTime(const Call& call, const Literal& function, std::vector<ExpressionPtr>& arguments) {
  if (arguments.size() == 2 && arguments[0]->type != Type::Timestamp && arguments[1]->type == Type::Timestamp) {
    std::swap(arguments[0], arguments[1]);
  }
  if (arguments.size() != 1) return;
  const Schema& schema = call.input().schema;
  const auto found = std::ranges::find_if(schema, &Field::isEventTime);
  if (found == schema.end()) {
    function.fail(fmt::format("{} needs the time of each reading; name it as in ['ts', 'value']",
                              absl::AsciiStrToUpper(function.asString())));
  }
  arguments.insert(arguments.begin(), columnExpression(found - schema.begin(), Type::Timestamp));
}

/// For those of our functions that depend on more than their arguments' types.
BoundAggregate bindByMerging(const std::string& name, const Literal& function, std::span<const Type> types,
                             Merging merging, AggregateCall& bound) {
  const bool tumbling = merging == Merging::Tumbling;
  bound.isTimeWeighted = name == kTimeWeightedMean;
  if (bound.isTimeWeighted) return {{Type::Timestamp, Type::Double}, Type::Double, makeTimeWeightedMean};
  if (std::optional<BoundAggregate> series = bindSeriesFunction(name)) {
    if (merging == Merging::AnyOrder) {
      function.fail(fmt::format("{} needs rows that end in the order in which they came, within each group", name));
    }
    bound.keepsValues = name == "CONCAT_SORTED";
    return std::move(*series);
  }
  bound.keepsValues = true;
  if (const std::optional<double> percent = percentNamed(function.asString())) {
    return {{Type::Double}, Type::Double, [percent, tumbling] { return makePercentile(*percent, tumbling); }};
  }
  if (std::optional<BoundAggregate> counted = bindCountingFunction(name, types, tumbling)) return std::move(*counted);
  function.fail(fmt::format("{} has no definition", name));
}

}  // namespace

ExpressionPtr aggregateArgument(const Call& call, const Literal& text) {
  const Schema& schema = call.input().schema;
  const auto isIt = [&](const Field& field) { return sameName(field.name, text.asString()); };
  if (text.syntax || std::ranges::none_of(schema, isIt)) return call.expression(text, schema);
  return columnOf(schema, findColumn(schema, text));
}

AggregateCall bindAggregateCall(const Call& call, const Literal& function, const std::vector<Literal>& columns,
                                Merging merging) {
  AggregateCall result;
  std::vector<ExpressionPtr>& arguments = result.aggregation.arguments;
  const bool countsRows = sameName(function.asString(), "COUNT") && columns.size() == 1 && columns[0].asString() == "*";
  for (const Literal& column : countsRows ? std::vector<Literal>() : columns)
    arguments.push_back(aggregateArgument(call, column));
  const AggregateSpec& spec = specOf(call.catalogue, function);
  const std::optional<double> percent = spec.bind ? std::nullopt : percentNamed(function.asString());
  function.means(percent ? fmt::format("p{}", *percent) : lowerCase(spec.name));
  const bool isTimed = !spec.bind && isAmong(spec.name, {kTimeWeightedMean, "RATE", "INTEGRAL"});
  if (isTimed) supplyTime(call, function, arguments);
  if (!countsRows && arguments.size() != spec.arguments) {
    function.fail(
        fmt::format("{} takes {}", spec.name, spec.arguments == 1 ? "one column" : "two columns, as in ['a', 'b']"));
  }
  std::vector<Type> types;
  for (const ExpressionPtr& value : arguments) {
    if (value->type == Type::String && !spec.takesText)
      function.fail(fmt::format("{} needs numbers, not a String", function.asString()));
    types.push_back(value->type);
  }
  if (!spec.bind && isAmong(spec.name, {"EWMA", "QUANTILE_DISC"})) {
    const ExpressionPtr share = foldConstants(convertExpression(arguments[1], Type::Double, call.input().unit));
    const auto* value = std::get_if<double>(&share->constant);
    if (value == nullptr || !(*value >= 0 && *value <= 1))
      columns[1].fail("expected a number from 0 to 1, such as 0.5");
  }
  const BoundAggregate bound =
      spec.bind ? spec.bind(types) : bindByMerging(spec.name, function, types, merging, result);
  result.result.type = bound.result;
  if (percent || isAmong(spec.name, {"SUM", "AVG", "MIN", "MAX", "FIRST", "LAST", "STDDEV", "ARG_MAX", "ARG_MIN",
                                     "MODE", "QUANTILE_DISC", "EWMA", "INCREASE", kTimeWeightedMean})) {
    result.result.unit = arguments[isTimed ? 1 : 0]->unit;
  }
  for (std::size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = convertExpression(arguments[i], bound.arguments[i], call.input().unit);
  result.aggregation.make = bound.make;
  result.aggregation.function = lowerCase(function.asString());
  return result;
}

}  // namespace nostos
