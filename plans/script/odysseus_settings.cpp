// The table of Odysseus's settings.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "nostos/text.h"
#include "operators/catalogue/durations.h"
#include "plans/script/odysseus.h"
#include "plans/script/odysseus_calls.h"

namespace nostos::odysseus {
namespace {

struct Spelling {
  /// Each between spaces.
  std::string_view operators;
  std::string_view name;
  /// Ours for it, or one of the two below.
  std::string_view meaning;
};

constexpr std::string_view kNothing = "changes nothing";
constexpr std::string_view kRewritten = "has a function of its own";
constexpr std::string_view kSources = " ACCESS CSVFILESOURCE ";
constexpr std::string_view kSinks = " SENDER FILESINK CSVFILESINK ";

constexpr auto kSpellings = std::to_array<Spelling>({
    {kSources, "csv.delimiter", "delimiter"},
    {kSources, "csv.trim", "trim"},
    {kSources, "textDelimiter", "quote"},
    {kSources, "csv.textDelimiter", "quote"},
    {kSources, "adapter", "wrapper"},
    {kSources, "metaattribute", kNothing},
    {kSources, "inputschema", kNothing},
    {kSources, "delay", kNothing},
    {kSinks, "csv.delimiter", "delimiter"},
    {kSinks, "textDelimiter", kNothing},
    {kSinks, "csv.textDelimiter", kNothing},
    {kSinks, "dumpMetaData", "intervals"},
    {" FILESINK ", "filename", "file"},
    {" FILESINK ", "filetype", kNothing},
    {" STREAM ", "source", kRewritten},
    {" CACHE ", "maxElements", kNothing},
    {" ROUTE ", "sendingHeartbeats", kNothing},
    {" RENAME ", "noOp", kNothing},
    {" MAP ", "threads", kNothing},
    {" MAP ", "evaluateOnPunctuation", kNothing},
    {" HEARTBEAT ", "sendAlwaysHeartbeat", kNothing},
    {" ELEMENTWINDOW ", "advance", kRewritten},
    {" ELEMENTWINDOW WINDOW ", "drainAtDone", kRewritten},
    {" TIMEWINDOW WINDOW ", "unit", kRewritten},
    {" JOIN ", "elementSizePort0", kRewritten},
    {" JOIN ", "elementSizePort1", kRewritten},
    {" JOIN ", "group_by_port_0", kRewritten},
    {" JOIN ", "group_by_port_1", kRewritten},
    {" JOIN ", "keepEndTimestamp", kRewritten},
    {" TIMESTAMP ", "year", kRewritten},
    {" TIMESTAMP ", "month", kRewritten},
    {" TIMESTAMP ", "day", kRewritten},
    {" TIMESTAMP ", "hour", kRewritten},
    {" TIMESTAMP ", "minute", kRewritten},
    {" TIMESTAMP ", "second", kRewritten},
    {" TIMESTAMP ", "millisecond", kRewritten},
    {" TIMESTAMP ", "timezone", kRewritten},
});

bool isOneOf(std::string_view kind, std::string_view operators) {
  return operators.find(" " + absl::AsciiStrToUpper(std::string(kind)) + " ") != std::string_view::npos;
}

const Spelling* spellingOf(std::string_view kind, std::string_view name) {
  const auto* found = std::ranges::find_if(
      kSpellings, [&](const Spelling& each) { return sameName(each.name, name) && isOneOf(kind, each.operators); });
  return found == kSpellings.end() ? nullptr : found;
}

/// A parameter, or an entry of `options`. Null if there is none.
Literal* settingOf(Call& call, std::string_view name) {
  for (Argument& argument : call.arguments) {
    if (sameName(argument.name, name)) return &argument.value;
    if (!sameName(argument.name, "options")) continue;
    for (Literal& entry : argument.value.items) {
      if (entry.items.size() == 2 && sameName(entry.items[0].text.str(), name)) return &entry.items[1];
    }
  }
  return nullptr;
}

bool settingIs(Call& call, std::string_view name, std::string_view value) {
  const Literal* given = settingOf(call, name);
  return given != nullptr && sameName(given->text.str(), value);
}

void supply(Call& call, const std::string& name, std::string_view value) {
  if (settingOf(call, name) == nullptr) call.arguments.push_back({name, call.place, textAt(call.place, value)});
}

void applyTable(Call& call) {
  const std::vector<ParameterSpec>& own = call.catalogue.findOperator(call.kind, call.place).parameters;
  const auto meaningOf = [&](std::string_view name) {
    const Spelling* spelling = spellingOf(call.kind, name);
    // A program may have added a transport with a setting of this name.
    const auto isIt = [&](const ParameterSpec& parameter) { return sameName(parameter.name, name); };
    return spelling == nullptr || spelling->meaning == kRewritten || std::ranges::any_of(own, isIt) ? name
                                                                                                    : spelling->meaning;
  };
  std::erase_if(call.arguments, [&](const Argument& argument) { return meaningOf(argument.name) == kNothing; });
  for (Argument& argument : call.arguments) {
    argument.name = std::string(meaningOf(argument.name));
    if (!sameName(argument.name, "options")) continue;
    const auto keyOf = [](const Literal& entry) { return entry.items.size() == 2 ? entry.items[0].text.str() : ""; };
    std::erase_if(argument.value.items, [&](const Literal& entry) { return meaningOf(keyOf(entry)) == kNothing; });
    for (Literal& entry : argument.value.items) {
      const std::string key = keyOf(entry);
      if (meaningOf(key) != key) entry.items[0] = textAt(entry.items[0].place, meaningOf(key));
    }
  }
}

/// PQL has read `\t` in `dir\test.csv` as a tab.
void respellWindowsPath(Literal& path) {
  const std::string written = path.text.str();
  std::error_code absent;
  if (written.find_first_of("\\\t\n\r") == std::string::npos || std::filesystem::exists(written, absent)) return;
  const std::string withBackslashes = absl::StrReplaceAll(written, {{"\t", "\\t"}, {"\n", "\\n"}, {"\r", "\\r"}});
  path = textAt(path.place, std::filesystem::exists(withBackslashes, absent)
                                ? withBackslashes
                                : absl::StrReplaceAll(withBackslashes, {{"\\", "/"}}));
}

/// Odysseus has the message's class compiled in. Here a .proto file beside the script stands for that.
std::string protoFileOf(const Literal& type) {
  const std::string declaration = "message " + type.asString().substr(type.asString().rfind('.') + 1);
  std::set<std::filesystem::path> files;
  std::error_code absent;
  if (type.place.file && std::filesystem::is_regular_file(type.place.file->path, absent)) {
    const std::filesystem::path folder = std::filesystem::path(type.place.file->path).parent_path();
    for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, absent))
      files.insert(entry.path());
  }
  for (const std::filesystem::path& file : files) {
    if (file.extension() != ".proto") continue;
    const std::string text = absl::StrReplaceAll(readScriptFile(file).text, {{"{", " "}, {"\n", " "}, {"\r", " "}});
    if (absl::StrContains(text, declaration + " ")) return file;
  }
  type.fail(
      fmt::format("put the .proto file with '{}' beside the script, or name it in the option 'proto'", declaration));
}

void respellSource(Call& call) {
  if (settingIs(call, "wrapper", "GoogleProtoBuf") && settingOf(call, "transport") == nullptr) {
    supply(call, "transport", "TCPServer");
    supply(call, "protocol", "Protobuf");
    const Literal* type = settingOf(call, "type");
    if (type != nullptr && settingOf(call, "proto") == nullptr) supply(call, "proto", protoFileOf(*type));
  }
  if (!settingIs(call, "transport", "Timer")) return;
  if (settingIs(call, "protocol", "None")) *settingOf(call, "protocol") = textAt(call.place, "CSV");
  supply(call, "protocol", "CSV");
}

void respellWindow(Call& call) {
  const bool countsRows = sameName(call.kind, "ELEMENTWINDOW") || settingIs(call, "type", "tuple");
  if (countsRows && settingIs(call, "advance", "1")) takeArgument(call, "advance");
  if (const Literal* advance = countsRows ? call.find("advance") : nullptr)
    advance->fail("a window of rows can advance only by 1");
  const std::optional<Literal> unit = sameName(call.kind, "ELEMENTWINDOW") ? std::nullopt : takeArgument(call, "unit");
  if (unit && !timeUnitNamed(unit->asString())) unit->fail(unknownName("time unit", unit->asString(), timeUnitNames()));
  for (const char* name : {"size", "advance", "slide"}) {
    Literal* length = unit && !countsRows ? settingOf(call, name) : nullptr;
    if (length != nullptr && length->kind == Literal::Kind::Number) *length = listAt(length->place, {*length, *unit});
  }
}

void respellJoin(Call& call) {
  // Odysseus's default, which sets no bound.
  for (const char* name : {"elementSizePort0", "elementSizePort1"}) {
    if (settingIs(call, name, "-1")) takeArgument(call, name);
  }
}

void checkCalendarHasYear(const Call& call) {
  for (const Argument& argument : call.arguments) {
    if (hasSetting(call.kind, argument.name) && call.find("year") == nullptr)
      throw PlanError(argument.place, fmt::format("with '{}', TIMESTAMP needs the parameter 'year'", argument.name));
  }
}

void respellAggregation(const Call& call, Literal& entry) {
  if (entry.items.size() < 3 || call.catalogue.aggregates().contains(lowerCase(entry.items[0].text.str()))) return;
  Literal& function = entry.items[0];
  if (sameName(function.text.str(), "SSTDDEV")) function = textAt(function.place, "STDDEV");
  if (!sameName(function.text.str(), "COMPLETENESS")) return;
  if (entry.items[1].asList().size() != 1) entry.items[1].fail("COMPLETENESS takes one column");
  if (call.inputs.empty() || !call.inputs[0].node) return;
  function = textAt(function.place, "AVG");
  const Literal column = entry.items[1].asList().at(0);
  const auto isIt = [&](const Field& field) { return sameName(field.name, column.asString()); };
  const std::string value =
      std::ranges::any_of(call.input().schema, isIt) ? "{" + column.asString() + "}" : column.asString();
  entry.items[1] = textAt(column.place, fmt::format("eif(isNull({}), 0.0, 1.0)", value));
}

}  // namespace

Literal textAt(const Place& place, std::string_view text) {
  Literal literal{.place = place};
  literal.text.appendReplacement(text, place);
  return literal;
}

Literal listAt(const Place& place, std::vector<Literal> items) {
  return {.kind = Literal::Kind::List, .place = place, .items = std::move(items)};
}

std::optional<Literal> takeArgument(Call& call, std::string_view name) {
  const auto found =
      std::ranges::find_if(call.arguments, [&](const Argument& each) { return sameName(each.name, name); });
  if (found == call.arguments.end()) return std::nullopt;
  Literal value = std::move(found->value);
  call.arguments.erase(found);
  return value;
}

bool hasSetting(std::string_view kind, std::string_view name) { return spellingOf(kind, name) != nullptr; }

bool hasAggregate(std::string_view name) { return sameName(name, "COMPLETENESS") || sameName(name, "SSTDDEV"); }

void warnOfUnmetSettings(Call& call, ScriptBuilder& builder) {
  if (!isOneOf(call.kind, kSinks)) return;
  const auto warnUnless = [&](const char* name, const char* met, const char* instead) {
    const Literal* given = hasSetting(call.kind, name) ? settingOf(call, name) : nullptr;
    if (given != nullptr && !sameName(given->text.str(), met))
      builder.warn(given->place, fmt::format("'{}' changes nothing: {}", name, instead));
  };
  warnUnless("filetype", "csv", "FILESINK writes CSV");
  for (const char* name : {"textDelimiter", "csv.textDelimiter"})
    warnUnless(name, "\"", "text is put in double quotes where it needs any");
}

void respell(Call& call) {
  applyTable(call);
  if (isOneOf(call.kind, kSources) || isOneOf(call.kind, kSinks)) {
    for (const char* name : {"filename", "file"}) {
      if (Literal* path = settingOf(call, name)) respellWindowsPath(*path);
    }
  }
  if (sameName(call.kind, "ACCESS")) respellSource(call);
  if (isOneOf(call.kind, " WINDOW TIMEWINDOW ELEMENTWINDOW ")) respellWindow(call);
  if (sameName(call.kind, "JOIN")) respellJoin(call);
  if (sameName(call.kind, "TIMESTAMP")) checkCalendarHasYear(call);
  if (Literal* list = isOneOf(call.kind, " AGGREGATE COALESCE ") ? settingOf(call, "aggregations") : nullptr) {
    if (list->items.size() > 1 && list->items[1].items.empty() && list->items[0].items.empty())
      respellAggregation(call, *list);
    for (Literal& entry : list->items) {
      if (entry.items.size() > 1 && !entry.items[1].asList().empty()) respellAggregation(call, entry);
    }
  }
}

}  // namespace nostos::odysseus
