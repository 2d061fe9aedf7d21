// Each operator with random parameters: its PQL text beside its definition.
#include <fmt/format.h>

#include <algorithm>

#include "tests/property/random_pattern.h"
#include "tests/property/random_plan.h"

namespace nostos::naive {
namespace {

Schema withColumns(Schema schema, const Schema& more) {
  schema.insert(schema.end(), more.begin(), more.end());
  return schema;
}

std::int64_t ms(Duration duration) { return duration / kMillisecond; }

Time timeIn(const Value& value, Time ifNull) { return isNull(value) ? ifNull : std::get<Timestamp>(value).nanoseconds; }

}  // namespace

std::size_t RandomPlan::addRowOperator(std::size_t input) {
  const Schema schema = statements_[input].schema;
  const std::pair<Columns, std::string> groups = grouping("group_by");
  const Columns groupBy = groups.first;
  const std::size_t count = dice_.between(1, 3);
  const std::size_t column = dice_.between(kK, kX);
  const bool flag = dice_.oneIn(2);
  switch (dice_.below(5)) {
    case 0:
      return addUnary(fmt::format("SAMPLE({{samplerate={}}}", count), input, [=](const Rows& rows) {
        return retimed(rows,
                       [&](Row& row, std::size_t index) { row.end = (index + 1) % count == 0 ? row.end : row.start; });
      });
    case 1: {
      const std::vector<Term> tests{term(input, Type::Boolean), term(input, Type::Boolean)};
      const auto routed = [=](const Values& values) {
        const bool first = tests[0].holds()(values);
        const bool second = tests[1].holds()(values);
        return count == 1 ? first : count == 2 ? second && (flag || !first) : !first && !second;
      };
      return addUnary(fmt::format("{}:ROUTE({{predicates=['{}', '{}'], overlappingPredicates={}}}", count - 1,
                                  tests[0].text, tests[1].text, flag),
                      input, [=](const Rows& rows) { return select(rows, routed); });
    }
    case 2: {
      const double tolerance = column == kK ? 0 : dice_.oneOf({0.0, 1.0});
      return addUnary(fmt::format("CHANGEDETECT({{{}attr=['{}'], tolerance={}, deliverFirstElement={}}}", groups.second,
                                  schema[column].name, tolerance, flag),
                      input, [=](const Rows& rows) { return changeDetect(rows, column, tolerance, groupBy, flag); });
    }
    case 3:
      return add(
          {fmt::format("STATEMAP({{{}keepInput=true, allowNullInOutput={}, expressions=[['__last_{}.{}', 'earlier'], "
                       "['coalesce(__prev.total, 0) + coalesce(v, 0)', 'total']]}}",
                       groups.second, flag, count, schema[column].name),
           withColumns(schema, {{"earlier", schema[column].type}, {"total", Type::Long}}),
           {input},
           [=](const Inputs& inputs) { return stateMap(inputs[0], count, column, kV, groupBy, flag); }});
    default: {
      const Duration after = milliseconds(1, 6);
      const Time last = statements_[input].lastSourceTime;
      const std::size_t added = addUnary(fmt::format("TIMEOUT({{{}after={}}}", groups.second, ms(after)), input,
                                         [=](const Rows& rows) { return timeout(rows, after, groupBy, last); });
      statements_[added].precision = Precision::Bag;
      return added;
    }
  }
}

std::size_t RandomPlan::addRestamping(std::size_t input) {
  const auto addChange = [&](const std::string& call, const std::function<void(Row&)>& change) {
    return addUnary(call, input,
                    [=](const Rows& rows) { return retimed(rows, [&](Row& row, std::size_t) { change(row); }); });
  };
  const Duration length = milliseconds(0, 8);
  const bool flag = dice_.oneIn(2);
  switch (dice_.below(4)) {
    case 0: {
      const Duration shift = flag ? length : -length;
      return addChange(fmt::format("TIMESHIFT({{shift={}}}", ms(shift)), [=](Row& row) {
        row.start += shift;
        if (row.end != kInfinity) row.end += shift;
      });
    }
    case 1:
      return addChange(fmt::format("TIMESTAMP({{start='ts', lateness={}, clearEnd={}}}", ms(length), flag),
                       [=](Row& row) {
                         const Time start = timeIn(row.values[kTs], kBeginning);
                         row.end = start < row.start - length ? start : flag ? kInfinity : row.end;
                         row.start = start;
                       });
    case 2: {
      const Schema schema = statements_[input].schema;
      const Term until =
          combined(columnTerm(schema, kTs), "+", combined(columnTerm(schema, kV), "+", columnTerm(schema, kV)));
      const std::vector<Formula> formulas{until.value, columnTerm(schema, kK).value, columnTerm(schema, kV).value,
                                          columnTerm(schema, kX).value};
      input = addUnary(fmt::format("MAP({{expressions=[['{}', 'ts'], 'k', 'v', 'x']}}", until.text), input,
                       [=](const Rows& rows) { return map(rows, formulas); });
      return addChange("TIMESTAMP({end='ts'}", [](Row& row) { row.end = timeIn(row.values[kTs], kInfinity); });
    }
    default: {
      const std::size_t added = addChange("TIMESTAMPTOPAYLOAD({attributes=['since', 'until']}", [](Row& row) {
        row.values = joined(row.values, {Timestamp{row.start}, row.end == kInfinity ? Value() : Timestamp{row.end}});
      });
      statements_[added].schema =
          withColumns(statements_[input].schema, {{"since", Type::Timestamp}, {"until", Type::Timestamp}});
      return added;
    }
  }
}

std::size_t RandomPlan::addAlignedWindow(std::size_t input, Duration size, Duration slide) {
  return addUnary(fmt::format("TIMEWINDOW({{size={}, slide={}}}", ms(size), ms(slide)), input, [=](const Rows& rows) {
    return retimed(rows, [&](Row& row, std::size_t) {
      const Time end = (floorDivide(row.start, slide) + 1) * slide;
      row = {row.values, end - size, row.start < end - size ? kBeginning : end};
    });
  });
}

std::size_t RandomPlan::addWindow(std::size_t input) {
  const std::pair<Columns, std::string> groups = grouping("partition");
  const Columns partition = groups.first;
  const Duration size = milliseconds(1, 10);
  const Duration step = milliseconds(1, 7);
  const bool flag = dice_.oneIn(2);
  switch (dice_.below(8)) {
    case 0:
    case 1:
      return addUnary(
          fmt::format("TIMEWINDOW({{size={}{}}}", ms(size), flag ? fmt::format(", advance={}", ms(step)) : ""), input,
          [=](const Rows& rows) {
            return retimed(rows, [&](Row& row, std::size_t) {
              row.end = (flag ? floorDivide(row.start, step) * step : row.start) + size;
            });
          });
    case 2: return addAlignedWindow(input, size, size);
    case 3: return addAlignedWindow(input, size, step);
    case 4:
      return addUnary(fmt::format("SESSIONWINDOW({{{}threshold={}{}}}", groups.second, ms(step),
                                  flag ? fmt::format(", maxDuration={}", ms(size)) : ""),
                      input, [=](const Rows& rows) {
                        return sessionWindow(rows, step, flag ? std::optional(size) : std::nullopt, partition);
                      });
    case 5: {
      const Term opens = term(input, Type::Boolean);
      const Term closes = term(input, Type::Boolean);
      return addUnary(fmt::format("PREDICATEWINDOW({{{}start='{}', end='{}', sameStartTime={}}}", groups.second,
                                  opens.text, closes.text, flag),
                      input, [=](const Rows& rows) {
                        return predicateWindow(rows, opens.holds(), closes.holds(), partition, flag);
                      });
    }
    default: {
      const std::size_t count = dice_.between(1, 4);
      return addUnary(fmt::format("ELEMENTWINDOW({{{}size={}}}", groups.second, count), input,
                      [=](const Rows& rows) { return elementWindow(rows, count, partition); });
    }
  }
}

std::size_t RandomPlan::addAggregate(std::size_t input) {
  const Schema columns = statements_[input].schema;
  const std::pair<Columns, std::string> groups = grouping("group_by");
  const Columns groupBy = groups.first;
  Schema schema;
  for (const std::size_t column : groupBy) schema.push_back(columns[column]);
  if (dice_.oneIn(8)) {
    const std::size_t x = dice_.oneOf({kTs, kV});
    return add({fmt::format("REGRESSION({{{}x='{}', y='x'}}", groups.second, columns[x].name),
                withColumns(schema, {{"slope", Type::Double}, {"intercept", Type::Double}}),
                {input},
                [=](const Inputs& inputs) {
                  return aggregate(inputs[0], groupBy, {{"slope", {x, kX}}, {"intercept", {x, kX}}});
                }});
  }
  std::vector<Aggregation> aggregations;
  std::vector<std::string> entries;
  for (std::int64_t count = dice_.between(1, 4); count > 0; --count) {
    const std::string function = dice_.oneOf({"COUNT", "COUNT", "SUM", "SUM", "AVG", "MIN", "MAX", "FIRST", "LAST",
                                              "MEDIAN", "P90", "VAR", "STDDEV", "COV"});
    const bool picksValue = function == "MIN" || function == "MAX" || function == "FIRST" || function == "LAST";
    const std::size_t column = dice_.between(picksValue || function == "COUNT" ? kTs : kV, kX);
    const bool countsRows = function == "COUNT" && dice_.oneIn(2);
    aggregations.push_back({function, countsRows ? Columns{} : function == "COV" ? Columns{kV, kX} : Columns{column}});
    const std::string argument = countsRows          ? "'*'"
                                 : function == "COV" ? "['v', 'x']"
                                                     : "'" + columns[column].name + "'";
    schema.push_back({fmt::format("g{}", count), picksValue || function == "SUM" ? columns[column].type
                                                 : function == "COUNT"           ? Type::Long
                                                                                 : Type::Double});
    entries.push_back(fmt::format("['{}', {}, '{}']", function, argument, schema.back().name));
  }
  const Duration linger = dice_.oneIn(6) ? milliseconds(1, 12) : 0;
  if (linger > 0) {
    const Duration size = milliseconds(2, 6);
    input = addAlignedWindow(input, size, size);
  }
  return add({fmt::format("AGGREGATE({{{}aggregations=[{}]{}}}", groups.second, fmt::join(entries, ", "),
                          linger > 0 ? fmt::format(", fillEmpty={}", ms(linger)) : ""),
              schema,
              {input},
              [=](const Inputs& inputs) {
                return withEmptyWindows(aggregate(inputs[0], groupBy, aggregations), groupBy.size(), aggregations,
                                        linger);
              }});
}

std::size_t RandomPlan::addJoin(std::size_t left, std::size_t right) {
  const std::size_t form = dice_.below(6);
  // A table stands on the side that does not give the output its starts.
  if (form != 3 && dice_.oneIn(6)) (form == 2 ? left : right) = addSource(true);
  right = addRenamed(right);
  const Schema leftColumns = statements_[left].schema;
  const std::size_t width = leftColumns.size();
  const Schema both = withColumns(leftColumns, statements_[right].schema);
  Term condition = randomTerm(dice_, both, Type::Boolean, 1);
  for (std::int64_t equalities = dice_.between(0, 2), i = 0; i < equalities; ++i) {
    const std::size_t column = dice_.oneOf({kK, kK, kV, kX});
    const Term equal = combined(columnTerm(both, column), "=",
                                columnTerm(both, width + (column == kX && dice_.oneIn(2) ? kV : column)));
    condition = dice_.oneIn(2) ? equal : combined(equal, "AND", condition);
  }
  const Predicate holds = condition.holds();
  const std::string predicate = fmt::format("predicate='{}'}}", condition.text);
  const bool flag = dice_.oneIn(2);
  using Bags = std::vector<Bag>;
  switch (form) {
    case 0:
      return addRelational("LEFTJOIN({" + predicate, both, {left, right},
                           [=](const Bags& bags) { return leftJoin(bags[0], bags[1], holds, width); });
    case 1:
      return addRelational(fmt::format("EXISTENCE({{type='{}', {}", flag ? "EXISTS" : "NOT_EXISTS", predicate),
                           leftColumns, {left, right},
                           [=](const Bags& bags) { return withPartner(bags[0], bags[1], holds, flag); });
    case 2: {
      const std::pair<Columns, std::string> groups = grouping("group_by");
      return add(
          {fmt::format("ENRICH({{{}outer={}, {}", groups.second, flag, predicate),
           both,
           {left, right},
           [=](const Inputs& inputs) { return enrich(inputs[0], inputs[1], holds, groups.first, flag ? width : 0); },
           Precision::Bag});
    }
    case 3: {
      const Term fires = term(right, Type::Boolean);
      const Duration buffer = milliseconds(0, 5);
      const Duration deliver = milliseconds(0, 5);
      return add({fmt::format("BUFFEREDFILTER({{predicate='{}', bufferTime={}, deliverTime={}}}", fires.text,
                              ms(buffer), ms(deliver)),
                  withColumns(statements_[right].schema, leftColumns),
                  {left, right},
                  [=](const Inputs& inputs) {
                    return bufferedFilter(inputs[0], select(inputs[1], fires.holds()), buffer, deliver);
                  }});
    }
    default:
      return addRelational("JOIN({" + predicate, both, {left, right},
                           [=](const Bags& bags) { return join(bags[0], bags[1], holds); });
  }
}

std::size_t RandomPlan::addBagOperator(std::size_t first, std::size_t second) {
  using Bags = std::vector<Bag>;
  const std::size_t form = dice_.below(6);
  if (form == 0) {
    const std::pair<Columns, std::string> groups = grouping("group_by");
    const Term score = term(first, dice_.oneOf({Type::Long, Type::Double}));
    const std::size_t k = dice_.between(1, 3);
    const bool descending = dice_.oneIn(2);
    return addRelational(
        fmt::format("TOPK({{{}k={}, scoringFunction='{}', descending={}}}", groups.second, k, score.text, descending),
        statements_[first].schema, {first},
        [=](const Bags& bags) { return topK(bags[0], k, score.value, descending, groups.first); });
  }
  if (form <= 2) {
    std::vector<std::size_t> inputs{first, second};
    if (dice_.oneIn(3)) inputs.push_back(anyStream());
    return add({form == 1 ? "UNION(" : "MERGE(", statements_[first].schema, inputs, [](const Inputs& rows) {
                  Rows all;
                  for (const auto& entry : merged(rows)) all.push_back(entry.first);
                  return all;
                }});
  }
  // Whole rows are seldom equal.
  const Schema columns = statements_[first].schema;
  const Schema narrow{columns[kK], columns[kV]};
  const std::vector<Formula> formulas{columnTerm(columns, kK).value, columnTerm(columns, kV).value};
  for (std::size_t* input : {&first, &second}) {
    *input = add({"PROJECT({attributes=['k', 'v']}", narrow, {*input}, [=](const Inputs& rows) {
                    return map(rows[0], formulas);
                  }});
  }
  if (form == 3) return addRelational("DISTINCT(", narrow, {first}, [](const Bags& bags) { return distinct(bags[0]); });
  if (form == 4)
    return addRelational("DIFFERENCE(", narrow, {first, second},
                         [](const Bags& bags) { return difference(bags[0], bags[1]); });
  return addRelational("INTERSECTION(", narrow, {first, second},
                       [](const Bags& bags) { return difference(bags[0], difference(bags[0], bags[1])); });
}

std::size_t RandomPlan::addPattern() {
  std::vector<std::size_t> inputs{anyStream()};
  if (const std::size_t other = anyStream(); other != inputs[0]) inputs.push_back(other);
  std::vector<std::string> types;
  std::size_t events = 0;
  Time last = kBeginning;
  for (const std::size_t input : inputs) {
    types.push_back(statements_[input].name);
    events += statements_[input].rows.size();
    last = std::max(last, statements_[input].lastSourceTime);
  }
  const RandomPattern pattern = randomPattern(dice_, types, events);
  return add(
      {fmt::format("SASE({{oneMatchPerInstance={}, query='{}'}}", pattern.naive.oneMatchPerInstance, pattern.query),
       pattern.output, inputs, [=](const Inputs& rows) { return matchesOf(pattern.naive, rows, last); }});
}

}  // namespace nostos::naive
