// Odysseus's calls that become another operator, several, or none.
#include "plans/script/odysseus_calls.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "nostos/text.h"
#include "plans/script/lacks.h"
#include "plans/script/odysseus.h"
#include "plans/script/pql_writer.h"

namespace nostos::odysseus {
namespace {

constexpr std::array kIntervalNames{"TimeInterval.start", "TimeInterval.end"};

bool hasColumn(const Stream& stream, std::string_view name) {
  return std::ranges::any_of(stream.info.schema, [&](const Field& field) { return sameName(field.name, name); });
}

bool mentions(const Literal& value, std::string_view name) {
  return absl::StrContains(lowerCase(value.text.str()), lowerCase(name)) ||
         std::ranges::any_of(value.items, [&](const Literal& item) { return mentions(item, name); });
}

/// Whether `stream.column` finds a column, as a whole or by its parts.
bool hasQualifiedColumn(const Schema& schema, std::string_view name) {
  return std::ranges::any_of(schema, [&](const Field& field) {
    const auto fits = [&](const std::string& qualifier) { return sameName(qualifier + "." + field.name, name); };
    return sameName(field.name, name) || std::ranges::any_of(field.qualifiers, fits);
  });
}

std::vector<std::string> namesOf(const Stream& stream) {
  std::vector<std::string> names;
  std::ranges::transform(stream.info.schema, std::back_inserter(names), &Field::name);
  return names;
}

class CallRewriter {
 public:
  CallRewriter(Call call, std::size_t port, ScriptBuilder& builder)
      : call_(std::move(call)), port_(port), builder_(builder), place_(call_.place) {}

  Stream bind() {
    if (hasOperator(call_.catalogue, call_.kind)) {
      if (is("ASSUREHEARTBEAT")) return heartbeat();
      rejectUnknownParameters();
      return is("STREAM") ? stream() : input();
    }
    if (namesDeclaredSource()) return stream();
    warnOfUnmetSettings(call_, builder_);
    respell(call_);
    if (is("ELEMENTWINDOW") || is("WINDOW")) return window();
    if (is("JOIN")) return join();
    if (is("TIMESTAMP") && call_.find("year") != nullptr) return calendarTime();
    return takesExpressions() ? withInterval() : plain();
  }

 private:
  bool is(std::string_view kind) const { return sameName(call_.kind, kind); }
  Stream plain() { return builder_.bind(call_, port_); }

  Stream input() const {
    if (call_.inputs.size() != 1 || port_ != 0) call_.fail(fmt::format("{} has 1 input and 1 output", call_.kind));
    return call_.inputs[0];
  }

  Stream apply(const char* kind, const std::vector<std::pair<std::string, Literal>>& parameters, const Stream& to) {
    Call call{.catalogue = call_.catalogue, .kind = kind, .place = place_, .statementName = call_.statementName};
    for (const auto& [name, value] : parameters) call.arguments.push_back({name, place_, value});
    call.inputs = {to};
    return builder_.bind(std::move(call), 0);
  }

  Literal listOf(const std::vector<std::string>& texts) const {
    std::vector<Literal> items;
    items.reserve(texts.size());
    for (const std::string& text : texts) items.push_back(textAt(place_, text));
    return listAt(place_, std::move(items));
  }

  Stream renamed(const Stream& stream, const std::vector<std::string>& names) {
    return names == namesOf(stream) ? stream : apply("RENAME", {{"aliases", listOf(names)}}, stream);
  }

  /// By position, since no name may tell two columns of a join apart.
  Stream without(const Stream& stream, std::ptrdiff_t first, std::ptrdiff_t count) {
    std::vector<std::string> names = namesOf(stream);
    std::vector<std::string> places(names.size());
    for (std::size_t i = 0; i < places.size(); ++i) places[i] = fmt::format("c{}", i);
    const Stream numbered = renamed(stream, places);
    for (std::vector<std::string>* list : {&names, &places})
      list->erase(list->begin() + first, list->begin() + first + count);
    return renamed(apply("PROJECT", {{"attributes", listOf(places)}}, numbered), names);
  }

  /// For a call that never reaches the catalogue, which would do this.
  void rejectUnknownParameters() const {
    std::vector<PlanError> lacks;
    findLacks(call_, lacks);
    if (!lacks.empty()) throw PlanError(lacks[0]);
  }

  bool namesDeclaredSource() const {
    const Literal* source = call_.find("source");
    return is("ACCESS") && source != nullptr && call_.arguments.size() == 1 && call_.inputs.empty() &&
           builder_.knows(nameInScope(source->asString(), builder_));
  }

  Stream stream() {
    const Literal& source = call_.get("source");
    if (!call_.inputs.empty()) call_.fail("STREAM takes no input");
    return builder_.read(nameInScope(source.asString(), builder_), port_, source.place);
  }

  /// A HEARTBEAT acts on its source for all readers, so one beside the path does as well as one on it.
  Stream heartbeat() {
    Stream rows = input();
    call_.kind = "HEARTBEAT";
    respell(call_);
    for (Argument& argument : call_.arguments) {
      if (sameName(argument.name, "realTimeDelay") && argument.value.kind == Literal::Kind::Number)
        argument.value = listAt(argument.value.place, {argument.value, textAt(place_, "MILLISECONDS")});
    }
    if (rows.node->source) return plain();
    Stream& source = call_.inputs[0];
    while (source.node->stateless && source.node->written && source.node->written->inputs.size() == 1) {
      const Stream read = source.node->written->inputs[0];
      source = Stream::of(read.node, read.port);
      if (!read.name.empty()) source = source.named(read.name);
    }
    if (!source.node->source) call_.fail("between ASSUREHEARTBEAT and its source no operator may have state");
    std::string name = call_.statementName + "_heartbeat";
    while (builder_.knows(name)) name += '_';
    builder_.declare(name, place_, plain(), true);
    return rows;
  }

  Stream window() {
    const std::optional<Literal> drains = takeArgument(call_, "drainAtDone");
    const Stream rows = plain();
    return drains && drains->asBoolean() && rows.info.ends.open ? apply("DRAIN", {}, rows) : rows;
  }

  Stream join() {
    for (Argument& argument : call_.arguments) {
      if (call_.inputs.size() != 2 || !lowerCase(argument.name).starts_with("group_by_port_")) continue;
      const std::size_t side = argument.name.ends_with('0') ? 0 : 1;
      std::erase_if(argument.value.items, [&](const Literal& name) {
        if (hasColumn(call_.inputs[side], name.text.str()) || !hasColumn(call_.inputs[1 - side], name.text.str()))
          return false;
        builder_.warn(name.place, fmt::format("only the other input has '{}', so it groups nothing", name.text.str()));
        return true;
      });
    }
    if (call_.find("elementSizePort0") != nullptr || call_.find("elementSizePort1") != nullptr) {
      call_.kind = "ELEMENTJOIN";
      return plain();
    }
    // Without a size these change nothing, but they must still make sense.
    call_.flag("keepEndTimestamp", false);
    for (std::size_t side = 0; side < call_.inputs.size(); ++side)
      call_.columns(fmt::format("group_by_port_{}", side), side);
    for (const char* name : {"group_by_port_0", "group_by_port_1", "keepEndTimestamp"}) takeArgument(call_, name);
    return plain();
  }

  Stream calendarTime() {
    const Stream rows = input();
    std::string mayStay;
    const auto part = [&](const char* name, const char* fallback) -> std::string {
      const std::optional<Literal> column = takeArgument(call_, name);
      if (!column) return fallback;
      findColumn(rows.info.schema, *column);
      std::string value = hasColumn(rows, column->asString()) ? "{" + column->asString() + "}" : column->asString();
      mayStay += fmt::format("isNull({}) || ", value);
      return value;
    };
    const std::optional<Literal> zone = takeArgument(call_, "timezone");
    const std::string time =
        fmt::format("make_timestamp({}, {}, {}, {}, {}, {} + {} / 1000{})", part("year", ""), part("month", "1"),
                    part("day", "1"), part("hour", "0"), part("minute", "0"), part("second", "0"),
                    part("millisecond", "0"), zone ? ", " + textAt(place_, zone->asString()).toString() : "");
    const Literal name = textAt(place_, "calendar time");
    const Literal entry = listAt(place_, {textAt(place_, time), name});
    const Stream timed =
        apply("MAP", {{"expressions", listAt(place_, {entry})}, {"keepInput", textAt(place_, "true")}}, rows);
    // An impossible date has been counted as a failed conversion. TIMESTAMP counts the rows that lack a part.
    call_.inputs = {apply("SELECT", {{"predicate", textAt(place_, mayStay + "!isNull({calendar time})")}}, timed)};
    call_.arguments.push_back({"start", place_, name});
    return without(plain(), std::ssize(rows.info.schema), 1);
  }

  bool takesExpressions() const {
    return call_.inputs.size() == 1 && (is("MAP") || is("STATEMAP") || is("SELECT") || is("PROJECT") ||
                                        is("AGGREGATE") || is("COALESCE") || is("PREDICATEWINDOW") || is("TOPK"));
  }

  /// Whether the call has this name, and means the row's interval by it.
  bool readsInterval(const char* name) {
    const auto use =
        std::ranges::find_if(call_.arguments, [&](const Argument& each) { return mentions(each.value, name); });
    if (use == call_.arguments.end()) return false;
    if (!hasQualifiedColumn(call_.input().schema, name)) return true;
    builder_.warn(use->place,
                  fmt::format("the input has a column {}, so that is read and not the row's interval", name));
    return false;
  }

  Stream withInterval() {
    std::vector<std::string> added;
    added.reserve(kIntervalNames.size());
    for (const char* name : kIntervalNames)
      added.push_back(readsInterval(name) ? name : fmt::format("unread {}", name));
    const auto isRead = [&](const std::string& name) {
      return std::ranges::count(kIntervalNames, name) > 0 && std::ranges::count(added, name) > 0;
    };
    if (std::ranges::none_of(added, isRead)) return plain();
    const std::ptrdiff_t width = std::ssize(call_.input().schema);
    call_.inputs = {apply("TIMESTAMPTOPAYLOAD", {{"attributes", listOf(added)}}, call_.inputs[0])};
    const bool keepsInput = is("SELECT") || is("PREDICATEWINDOW") || is("TOPK") || call_.flag("keepInput", false);
    const Stream rows = keepsInput ? without(plain(), width, std::ssize(added)) : plain();
    // A copy under the same name would stand in for the interval further down, even after that has moved.
    std::vector<std::string> names = namesOf(rows);
    for (std::string& name : names) {
      if (isRead(name)) std::ranges::replace(name, '.', '_');
    }
    return renamed(rows, names);
  }

  Call call_;
  std::size_t port_;
  ScriptBuilder& builder_;
  Place place_;
};

}  // namespace

bool hasOperator(const Catalogue& catalogue, std::string_view kind) {
  const bool isTheirs = sameName(kind, "STREAM") || sameName(kind, "CACHE") || sameName(kind, "ASSUREHEARTBEAT");
  return isTheirs && !catalogue.operators().contains(lowerCase(kind));
}

Stream bind(Call call, std::size_t port, ScriptBuilder& builder) {
  return CallRewriter(std::move(call), port, builder).bind();
}

std::string nameInScope(const std::string& name, const ScriptBuilder& builder) {
  const std::string withoutUser = name.substr(name.find('.') + 1);
  return !builder.knows(name) && builder.knows(withoutUser) ? withoutUser : name;
}

}  // namespace nostos::odysseus
