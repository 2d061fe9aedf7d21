// Functions with OVER. Those that share a partition and an order become one operator.
#include <algorithm>

#include "nostos/text.h"
#include "plans/sql/shorthands.h"
#include "plans/sql/sql_tokens.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

/// A call with OVER, taken apart again.
struct OverCall {
  OverCall(const Syntax& call, const Select& select) : function(call.name), place(call.place) {
    const OverClause& clause = select.overs[std::get<std::int64_t>(call.constant)];
    auto part = call.arguments.end() - std::ssize(clause.partition) - std::ssize(clause.order);
    arguments.assign(call.arguments.begin(), part);
    partition.assign(part, part + std::ssize(clause.partition));
    part += std::ssize(partition);
    order = clause.order;
    for (OrderItem& item : order) item.value = *part++;
    settings = clause.shift;
    if (clause.frame && settings.empty() && !isRanking(call)) settings.push_back(*clause.frame);
  }

  bool hasWindowOf(const OverCall& other) const {
    return std::ranges::equal(partition, other.partition, sameSyntax) &&
           std::ranges::equal(order, other.order, [](const OrderItem& a, const OrderItem& b) {
             return sameSyntax(a.value, b.value) && a.descending == b.descending && a.nullsFirst == b.nullsFirst;
           });
  }
  bool operator==(const OverCall& other) const {
    return function == other.function && hasWindowOf(other) &&
           std::ranges::equal(arguments, other.arguments, sameSyntax) &&
           std::ranges::equal(settings, other.settings, {}, &Literal::toString, &Literal::toString);
  }

  std::string function;
  Place place;
  std::vector<Syntax> arguments;
  std::vector<Syntax> partition;
  std::vector<OrderItem> order;
  std::vector<Literal> settings;
  std::string field;
};

struct LastRank {
  std::string function;
  std::int64_t place;
};

/// From a term such as `rank() OVER w <= 3`.
std::optional<LastRank> lastRankIn(const Syntax& term) {
  if (term.kind != Syntax::Kind::Operator || term.arguments.size() != 2) return std::nullopt;
  const std::size_t side = isOver(term.arguments[0]) ? 0 : 1;
  const Syntax& rank = term.arguments[side];
  const Syntax& limit = term.arguments[1 - side];
  const auto* number = limit.kind == Syntax::Kind::Constant ? std::get_if<std::int64_t>(&limit.constant) : nullptr;
  if (!isOver(rank) || number == nullptr || (term.name != "=" && !term.name.starts_with(side == 0 ? '<' : '>')))
    return std::nullopt;
  const bool isStrict = term.name == "<" || term.name == ">";
  return LastRank{lowerCase(rank.name), std::max<std::int64_t>(*number, 1 + isStrict) - isStrict};
}

/// The calls all have one window.
Stream withWindow(const Steps& steps, FieldNames& fields, Stream input, std::span<const OverCall> calls,
                  const std::optional<LastRank>& last) {
  const Place& place = calls[0].place;
  std::vector<Syntax> partition = calls[0].partition;
  std::vector<OrderItem> order = calls[0].order;
  std::vector<Syntax*> keys;
  keys.reserve(partition.size() + order.size());
  for (Syntax& key : partition) keys.push_back(&key);
  for (OrderItem& key : order) keys.push_back(&key.value);
  input = steps.withColumnsFor(input, keys, fields);
  Parameters window;
  if (!partition.empty()) window.emplace_back("partition", columnsLiteral(partition, place));
  if (!order.empty()) window.emplace_back("order_by", orderLiteral(order, place));

  // In a rising order of time, a row's rank is known when it comes.
  if (last && !order.empty() && (order[0].descending || !timeOf(input, order[0].value.name))) {
    Parameters parameters = window;
    parameters.emplace_back("count", numberLiteral(std::to_string(last->place), place));
    parameters.emplace_back("ties", textLiteral(last->function, place));
    input = steps.apply("TOPROWS", place, std::move(parameters), {input});
  }
  std::vector<Literal> entries;
  for (const OverCall& call : calls) {
    std::vector<Literal> entry{textLiteral(call.function, call.place),
                               argumentsLiteral(call.function, call.arguments, input, call.place),
                               textLiteral(call.field, call.place)};
    entry.insert(entry.end(), call.settings.begin(), call.settings.end());
    entries.push_back(listLiteral(std::move(entry), call.place));
  }
  window.emplace(window.begin(), "functions", listLiteral(std::move(entries), place));
  return steps.apply("OVER", place, std::move(window), {input});
}

}  // namespace

void translateOvers(const Translation& translation, const Select& select, FieldNames& fields, Rows& rows,
                    const std::vector<Syntax*>& values, const std::vector<Syntax>& filters) {
  constexpr std::size_t kMostCalls = 1000;
  std::vector<OverCall> calls;
  bool onlyRanks = true;
  for (Syntax* value : values) {
    *value = replaceParts(*value, [&](const Syntax& part) -> std::optional<Syntax> {
      if (!isOver(part)) return std::nullopt;
      OverCall call(part, select);
      if (const auto known = std::find(calls.begin(), calls.end(), call); known != calls.end())
        return nameAt(part.place, known->field);
      if (calls.size() == kMostCalls) throw PlanError(part.place, "a SELECT may have at most 1000 functions with OVER");
      onlyRanks = onlyRanks && isRanking(part) && (calls.empty() || call.hasWindowOf(calls[0]));
      call.field = fields.claim(lowerCase(part.name));
      return nameAt(part.place, calls.emplace_back(std::move(call)).field);
    });
  }
  if (calls.empty()) return;
  std::optional<LastRank> last;
  for (const Syntax& term : filters) {
    if (onlyRanks && !last) last = lastRankIn(term);
  }
  rows.stream = asEvents(translation.steps, rows, calls[0].place);
  rows.hops.reset();
  // After a function that waits for later rows, the rows are no longer in order of their own time.
  std::stable_partition(calls.begin(), calls.end(), [](const OverCall& call) { return call.function != "LEAD"; });
  for (auto first = calls.begin(); first != calls.end();) {
    const auto end =
        std::stable_partition(first + 1, calls.end(), [&](const OverCall& call) { return call.hasWindowOf(*first); });
    rows.stream = withWindow(translation.steps, fields, rows.stream, {first, end}, last);
    first = end;
  }
}

Stream withRowNumbers(const Steps& steps, const Stream& input, std::span<const Syntax> partition,
                      const std::string& name, const Place& place) {
  const Literal entry =
      listLiteral({textLiteral("ROW_NUMBER", place), listLiteral({}, place), textLiteral(name, place)}, place);
  return steps.apply("OVER", place,
                     {{"functions", listLiteral({entry}, place)}, {"partition", columnsLiteral(partition, place)}},
                     {input});
}

}  // namespace nostos::sql
