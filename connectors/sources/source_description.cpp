#include "connectors/sources/source_description.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "connectors/kit/input_limits.h"
#include "nostos/options.h"
#include "nostos/text.h"
#include "operators/catalogue/durations.h"

namespace nostos {
namespace {

void setOnce(std::optional<std::size_t>& role, std::size_t column, const Literal& at, std::string_view what) {
  if (role && *role != column) at.fail(fmt::format("another column already gives the {}", what));
  role = column;
}

void addColumn(SourceDescription& source, const Literal& name, const Literal& type) {
  const auto isRole = [&](const std::string& role) {
    return sameName(type.asString(), role) || sameName(type.asString(), role + "String");
  };
  std::optional<Type> named = Type::Timestamp;
  if (isRole("StartTimestamp")) {
    setOnce(source.startColumn, source.schema.size(), type, "start");
  } else if (isRole("EndTimestamp")) {
    setOnce(source.endColumn, source.schema.size(), type, "end");
  } else if (named = typeNamed(type.asString()); !named) {
    type.fail(unknownName("type", type.asString(),
                          {"Boolean", "Integer", "Long", "Double", "String", "Timestamp", "StartTimestamp",
                           "EndTimestamp", "Byte", "Short", "Float"}));
  }
  source.schema.push_back({name.asString(), *named});
}

void readSchema(const Literal& schema, bool keepsCase, SourceDescription& source) {
  if (schema.items.empty()) schema.fail("expected a schema such as [['ts', 'StartTimestamp'], ['value', 'Double']]");
  if (schema.items.size() > kMaxColumns) schema.fail(fmt::format("a schema may have {} columns", kMaxColumns));
  std::set<std::string> names;
  for (const Literal& column : schema.items) {
    // Odysseus also lets the source's name stand first.
    const std::size_t parts = column.items.size();
    if (parts != 2 && parts != 3) column.fail("expected a column as ['name', 'Type']");
    const Literal& name = column.items[parts - 2];
    if (name.asString().empty()) name.fail("a column needs a name");
    if (!names.insert(keepsCase ? name.asString() : lowerCase(name.asString())).second) {
      name.fail(fmt::format("the column '{}' is declared twice", name.asString()));
    }
    addColumn(source, name, column.items[parts - 1]);
  }
}

void addHiddenColumn(const Field& added, SourceDescription& source) {
  if (std::ranges::any_of(source.schema, [&](const Field& field) { return sameName(field.name, added.name); })) return;
  if (added.name == "_file") source.hasFileColumn = true;
  if (added.name == "_arrival") source.arrivalColumn = source.schema.size();
  source.schema.emplace_back(added).isHidden = true;
  ++source.addedColumns;
}

void readTime(const Literal& time, bool mayBeApart, SourceDescription& source) {
  const std::vector<Literal> names = time.asList();
  if (names.size() > (mayBeApart ? 2 : 1))
    time.fail("expected one column, or for a file those of the date and the time, as in ['Date', 'Time']");
  if (names.empty() || names.back().asString().empty()) return;
  setOnce(source.startColumn, findColumn(source.schema, names.back()), time, "start");
  const bool isAdded = source.startColumn >= source.decodedColumns();
  if (isAdded && (names.size() > 1 || source.schema[*source.startColumn].type != Type::Timestamp))
    time.fail("this column holds no time");
  source.schema[*source.startColumn].type = Type::Timestamp;
  if (names.size() == 1) return;
  source.dateColumn = findColumn(source.schema, names[0]);
  if (source.dateColumn == source.startColumn || source.dateColumn >= source.decodedColumns())
    time.fail("the date and the time must be two columns");
  if (Type& type = source.schema[*source.dateColumn].type; type != Type::Timestamp) type = Type::String;
}

void readOrder(Options& options, SourceDescription& source) {
  for (const char* name : {"lateness", "strictlyIncreasing", "maxJump"}) {
    if (const Literal* value = options.find(name); value != nullptr && !source.startColumn) {
      value->fail(fmt::format("'{}' needs a time column: declare a StartTimestamp, or set time='column'", name));
    }
  }
  source.lateness = options.duration("lateness");
  source.strictlyIncreasing = options.flag("strictlyIncreasing", false);
  source.maxJump = options.duration("maxJump");
  if (const Literal* jump = options.find("maxJump"); jump != nullptr && source.maxJump == 0) {
    jump->fail("'maxJump' must be longer than zero");
  }
}

}  // namespace

std::vector<StreamInfo> SourceDescription::ports() const {
  StreamInfo plain{.schema = schema, .unit = unit, .isTable = !startColumn, .typeName = name};
  if (ownTimeColumn) plain.schema.pop_back();
  std::vector<StreamInfo> ports(3, plain);
  if (startColumn) ports[0].schema[*timeColumn()].isEventTime = true;
  if (ownTimeColumn) ports[0].schema[*ownTimeColumn].mayBeSkewed = true;
  if (endColumn) ports[0].ends.order = EndShape::Order::Any;
  ports[2].schema = {
      {"position", Type::Long, {name}}, {"text", Type::String, {name}}, {"reason", Type::String, {name}}};
  return ports;
}

std::vector<ParameterSpec> sourceParameters() {
  return {
      {"source", "name", "The source's name in statistics and patterns. By default the statement's."},
      {"schema", "[[name, type], ...]", "The columns. StartTimestamp and EndTimestamp set the interval."},
      {"time", "column",
       "The column that gives each row's start, where no StartTimestamp is declared. For a file also `[date, time]`."},
      {"baseTimeUnit", "unit", "What a number means as a time or a duration. MILLISECONDS by default."},
      {"lateness", "duration", "How far behind the greatest start a row may be and still be put in order."},
      {"strictlyIncreasing", "Boolean", "Makes an equal start late, so results need not wait for the next row."},
      {"maxJump", "duration", "A lone row further ahead than this has a bad clock and counts as late."},
  };
}

SourceDescription describeSource(Options& options, Schema inferred, const Schema& added) {
  SourceDescription source{.name = options.text("source", options.call().statementName), .unit = options.unit()};
  if (options.find("schema") != nullptr || inferred.empty()) {
    readSchema(options.get("schema"), sameName(options.text("protocol"), "JSON"), source);
  } else {
    source.schema = std::move(inferred);
  }
  for (const Field& field : added) addHiddenColumn(field, source);
  for (Field& field : source.schema) field.qualifiers = {source.name};
  if (const Literal* time = options.find("time")) readTime(*time, options.isGiven("filename"), source);
  if (source.endColumn && (!source.startColumn || source.startColumn == source.endColumn)) {
    options.get("schema").fail("an EndTimestamp needs a StartTimestamp");
  }
  readOrder(options, source);
  return source;
}

void readClock(Options& options, bool isLive, SourceDescription& source) {
  const Duration maxSkew = options.delay("maxSkew");
  if (maxSkew == 0 && !source.followsClock()) return;
  if (maxSkew > 0 && (!source.startColumn || source.followsClock()))
    options.get("maxSkew").fail("'maxSkew' needs the rows' own time column; without one, set time='_arrival' alone");
  for (const char* name : {"lateness", "strictlyIncreasing", "maxJump", "idleTimeout", "sort"}) {
    if (isLive && options.isGiven(name))
      options.get(name).fail(fmt::format("'{}' does not apply to a source whose time follows the clock", name));
  }
  // One clock may be that much ahead, and another as much behind.
  source.lateness = std::max(source.lateness, 2 * maxSkew);
  if (!isLive || maxSkew == 0) return;
  source.maxSkew = maxSkew;
  source.ownTimeColumn = std::exchange(source.startColumn, source.schema.size());
  source.schema.push_back({"_start", Type::Timestamp});
  ++source.addedColumns;
}

SourceDescription describeSource(const Call& call) {
  Options options(call);
  return describeSource(options, {});
}

}  // namespace nostos
