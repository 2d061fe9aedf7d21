// Odysseus's calls that become another operator, several, or none.
#include "plans/script/odysseus_calls.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "nostos/text.h"
#include "plans/script/odysseus.h"
#include "plans/script/pql_writer.h"

namespace nostos::odysseus {
namespace {

constexpr std::array kIntervalNames{"TimeInterval.start", "TimeInterval.end"};

bool hasColumn(const Stream& stream, std::string_view name) {
  return std::ranges::any_of(stream.info.schema, [&](const Field& field) { return sameName(field.name, name); });
}

bool mentionsInterval(const Literal& value) {
  const auto isInText = [&](const char* name) {
    return absl::StrContains(lowerCase(value.text.str()), lowerCase(name));
  };
  return std::ranges::any_of(kIntervalNames, isInText) || std::ranges::any_of(value.items, mentionsInterval);
}

class CallRewriter {
 public:
  CallRewriter(Call call, std::size_t port, ScriptBuilder& builder)
      : call_(std::move(call)), port_(port), builder_(builder), place_(call_.place) {}

  Stream bind() {
    if (hasOperator(call_.catalogue, call_.kind)) return is("STREAM") ? stream() : is("CACHE") ? input() : heartbeat();
    respell(call_);
    if (is("ELEMENTWINDOW") || is("WINDOW")) return window();
    if (is("JOIN")) return join();
    if (is("TIMESTAMP") && call_.find("year") != nullptr) return calendarTime();
    return readsInterval() ? withInterval() : plain();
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

  Stream without(const Stream& stream, std::size_t first, std::size_t count) {
    std::vector<Literal> names;
    for (const std::string& name : columnHeaders(stream.info.schema)) names.push_back(textAt(place_, name));
    names.erase(names.begin() + static_cast<std::ptrdiff_t>(first),
                names.begin() + static_cast<std::ptrdiff_t>(first + count));
    return apply("PROJECT", {{"attributes", listAt(place_, std::move(names))}}, stream);
  }

  Stream stream() {
    const Literal& source = call_.get("source");
    if (!call_.inputs.empty()) call_.fail("STREAM takes no input");
    return read(source.asString(), port_, source.place, builder_);
  }

  /// A HEARTBEAT acts on its source for all readers, so one beside the path does as well as one on it.
  Stream heartbeat() {
    const Stream rows = input();
    call_.kind = "HEARTBEAT";
    respell(call_);
    for (Argument& argument : call_.arguments) {
      if (sameName(argument.name, "realTimeDelay") && argument.value.kind == Literal::Kind::Number)
        argument.value = listAt(argument.value.place, {argument.value, textAt(place_, "MILLISECONDS")});
    }
    if (rows.node->source) return plain();
    Stream& source = call_.inputs[0];
    while (source.node->stateless && source.node->written && source.node->written->inputs.size() == 1)
      source = Stream(source.node->written->inputs[0]);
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
    if (call_.find("elementSizePort0") == nullptr && call_.find("elementSizePort1") == nullptr) {
      for (const char* name : {"group_by_port_0", "group_by_port_1", "keepEndTimestamp"}) takeArgument(call_, name);
      return plain();
    }
    call_.kind = "ELEMENTJOIN";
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
    return plain();
  }

  Stream calendarTime() {
    const Stream rows = input();
    const auto part = [&](const char* name, const char* fallback) -> std::string {
      const std::optional<Literal> column = takeArgument(call_, name);
      if (!column) return fallback;
      findColumn(rows.info.schema, *column);
      return hasColumn(rows, column->asString()) ? "{" + column->asString() + "}" : column->asString();
    };
    const std::optional<Literal> zone = takeArgument(call_, "timezone");
    const std::string time =
        fmt::format("make_timestamp({}, {}, {}, {}, {}, {} + {} / 1000{})", part("year", ""), part("month", "1"),
                    part("day", "1"), part("hour", "0"), part("minute", "0"), part("second", "0"),
                    part("millisecond", "0"), zone ? ", " + textAt(place_, zone->asString()).toString() : "");
    const Literal name = textAt(place_, "calendar time");
    const Literal entry = listAt(place_, {textAt(place_, time), name});
    call_.inputs = {
        apply("MAP", {{"expressions", listAt(place_, {entry})}, {"keepInput", textAt(place_, "true")}}, rows)};
    call_.arguments.push_back({"start", place_, name});
    return without(plain(), rows.info.schema.size(), 1);
  }

  bool readsInterval() const {
    const auto isTheirs = [&](const Field& field) {
      return lowerCase(field.name).starts_with("timeinterval.") ||
             std::ranges::any_of(field.qualifiers,
                                 [](const std::string& each) { return sameName(each, "TimeInterval"); });
    };
    const auto mentions = [](const Argument& argument) { return mentionsInterval(argument.value); };
    const bool takesExpressions = is("MAP") || is("STATEMAP") || is("SELECT") || is("PROJECT") || is("AGGREGATE") ||
                                  is("COALESCE") || is("PREDICATEWINDOW") || is("TOPK");
    return takesExpressions && call_.inputs.size() == 1 && std::ranges::any_of(call_.arguments, mentions) &&
           std::ranges::none_of(call_.input().schema, isTheirs);
  }

  Stream withInterval() {
    const std::size_t width = call_.input().schema.size();
    const Literal names = listAt(place_, {textAt(place_, kIntervalNames[0]), textAt(place_, kIntervalNames[1])});
    call_.inputs = {apply("TIMESTAMPTOPAYLOAD", {{"attributes", names}}, call_.inputs[0])};
    const bool keepsInput = is("SELECT") || is("PREDICATEWINDOW") || is("TOPK") || call_.flag("keepInput", false);
    return keepsInput ? without(plain(), width, kIntervalNames.size()) : plain();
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

Stream read(const std::string& name, std::size_t port, const Place& place, ScriptBuilder& builder) {
  const std::string withoutUser = name.substr(name.find('.') + 1);
  return builder.read(!builder.knows(name) && builder.knows(withoutUser) ? withoutUser : name, port, place);
}

}  // namespace nostos::odysseus
