// The operators for a list of keys and aggregates.
#include <fmt/format.h>

#include <algorithm>

#include "plans/sql/shorthands.h"
#include "plans/sql/sql_tokens.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

constexpr std::size_t kMostDistinct = 100;

bool hasDistinct(const Computed& aggregate) { return aggregate.expression.kind == Syntax::Kind::DistinctAggregate; }

class Aggregation {
 public:
  Aggregation(const Steps& steps, FieldNames& fields, Grouping grouping)
      : steps_(steps), fields_(fields), keys_(std::move(grouping.keys)), aggregates_(std::move(grouping.aggregates)) {}

  /// A result for each snapshot.
  Stream ofSnapshots(const Stream& rows, const Place& place) {
    Stream input = withKeys(rows);
    if (std::ranges::any_of(aggregates_, hasDistinct)) input = withDistinctRows(input, place);
    return aggregate(input, {}, place);
  }

  /// One result for each group. If a key follows time, its value becomes the group's window, and is read back from
  /// that.
  Stream ofEvents(const Stream& rows, const Place& place) {
    Stream input = withKeys(rows);
    auto time = closingKey(input);
    if (time != keys_.end() && !timeOf(input, time->name)->clock) {
      // Rows wait less for their own time to come in order than for their bucket.
      const Syntax* source = &time->expression;
      while (!isName(*source))
        source = &*std::ranges::find_if(source->arguments, [](const Syntax& part) { return anyPart(part, isName); });
      input = withKeys(steps_.apply("SORT", place, {{"by", namesLiteral({source->name}, place)}}, {rows}));
    }
    for (Computed& each : aggregates_) {
      if (hasDistinct(each)) input = withoutRepeats(input, each.expression);
    }
    if (time == keys_.end()) {
      Parameters parameters;
      if (keys_.empty()) parameters.emplace_back("evenIfEmpty", trueLiteral(place));
      return steps_.withoutEnds(aggregate(steps_.apply("BUCKET", place, {}, {input}), std::move(parameters), place),
                                place);
    }
    const std::string bucket = time->name;
    keys_.erase(time);
    if (keys_.empty() && aggregates_.empty())
      aggregates_.push_back({applied(Syntax::Kind::Aggregate, "COUNT", place, {}), fields_.claim("count")});
    const Stream results =
        aggregate(steps_.apply("BUCKET", place, {{"by", textLiteral(bucket, place)}}, {input}), {}, place);
    return steps_.withoutEnds(withBounds(steps_, {results}, {bucket, fields_.claim("end")}, place), place);
  }

 private:
  Stream withKeys(const Stream& rows) const {
    std::vector<Computed> computed;
    std::ranges::copy_if(keys_, std::back_inserter(computed), [](const Computed& key) {
      return !isName(key.expression) || key.expression.name != key.name;
    });
    return steps_.map(rows, computed, true);
  }

  std::vector<Computed>::iterator closingKey(const Stream& input) {
    const auto isExact = [&](const Computed& key) {
      return timeOf(input, key.name).value_or(ColumnTime{}).clock != nullptr;
    };
    const auto exact = std::ranges::find_if(keys_, isExact);
    return exact != keys_.end()
               ? exact
               : std::ranges::find_if(keys_, [&](const Computed& key) { return timeOf(input, key.name).has_value(); });
  }

  /// Makes an aggregate's value null in the rows that repeat an earlier one of their group.
  Stream withoutRepeats(Stream input, Syntax& aggregate) {
    const Place& place = aggregate.place;
    aggregate.kind = Syntax::Kind::Aggregate;
    if (aggregate.name == "COUNT" && aggregate.arguments.size() == 1) aggregate.name = "COUNT_DISTINCT";
    if (aggregate.name == "COUNT_DISTINCT" || aggregate.arguments.empty()) return input;
    std::vector<Syntax> partition = aggregate.arguments;
    for (const Computed& key : keys_) partition.push_back(nameAt(place, key.name));
    input = steps_.withColumnsFor(input, pointersTo(partition), fields_);
    const std::string number = fields_.claim("copy");
    Syntax& value = aggregate.arguments[0];
    value = functionCall("eif", place, binary("=", place, nameAt(place, number), constantAt(place, 1)), partition[0],
                         constantAt(place, {}));
    return withRowNumbers(steps_, input, partition, number, place);
  }

  /// Each aggregate with DISTINCT gets rows of its own, in which the other aggregates' arguments are null.
  Stream withDistinctRows(const Stream& input, const Place& place) {
    std::vector<Computed> keys;
    keys.reserve(keys_.size());
    for (const Computed& key : keys_) keys.push_back({nameAt(place, key.name), key.name});
    std::vector<Computed> arguments;
    std::vector<const Computed*> owners;
    std::vector<const Computed*> branches;
    for (Computed& each : aggregates_) {
      const Computed* owner = each.expression.kind == Syntax::Kind::DistinctAggregate ? &each : nullptr;
      if (std::ranges::count(branches, owner) == 0) branches.push_back(owner);
      if (branches.size() > kMostDistinct) {
        throw PlanError(each.expression.place,
                        fmt::format("a SELECT may have at most {} aggregates with DISTINCT", kMostDistinct));
      }
      if (each.expression.arguments.empty()) each.expression.arguments.push_back(constantAt(place, 1));
      for (Syntax& argument : each.expression.arguments) {
        const std::string name = fields_.claim("argument");
        arguments.push_back({std::exchange(argument, nameAt(argument.place, name)), name});
        owners.push_back(owner);
      }
    }
    const Stream values = steps_.map(input, arguments, true);
    std::vector<Stream> parts;
    for (const Computed* branch : branches) {
      std::vector<Computed> columns = keys;
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        const Syntax value = nameAt(place, arguments[i].name);
        const Syntax nothing = functionCall("eif", place, constantAt(place, false), value, constantAt(place, {}));
        columns.push_back({owners[i] == branch ? value : nothing, arguments[i].name});
      }
      parts.push_back(steps_.map(values, columns, false));
      if (branch != nullptr) parts.back() = steps_.apply("DISTINCT", branch->expression.place, {}, {parts.back()});
    }
    return parts.size() == 1 ? parts[0] : steps_.apply("UNION", place, {}, std::move(parts));
  }

  Stream aggregate(const Stream& input, Parameters parameters, const Place& place) const {
    std::vector<Literal> entries;
    entries.reserve(aggregates_.size());
    for (const auto& [call, name] : aggregates_) {
      entries.push_back(
          listLiteral({textLiteral(call.name, call.place),
                       argumentsLiteral(call.name, call.arguments, input, call.place), textLiteral(name, call.place)},
                      call.place));
    }
    parameters.emplace(parameters.begin(), "aggregations", listLiteral(std::move(entries), place));
    std::vector<std::string> names(keys_.size());
    std::ranges::transform(keys_, names.begin(), &Computed::name);
    if (!names.empty()) parameters.emplace_back("group_by", namesLiteral(names, place));
    return steps_.apply("AGGREGATE", place, std::move(parameters), {input});
  }

  const Steps& steps_;
  FieldNames& fields_;
  std::vector<Computed> keys_;
  std::vector<Computed> aggregates_;
};

}  // namespace

Stream aggregated(const Translation& translation, FieldNames& fields, const Stream& input, Grouping grouping,
                  const Place& place) {
  Aggregation aggregation(translation.steps, fields, std::move(grouping));
  return translation.takesAsEvents(input) ? aggregation.ofEvents(input, place) : aggregation.ofSnapshots(input, place);
}

}  // namespace nostos::sql
