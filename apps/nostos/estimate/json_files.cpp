#include "apps/nostos/estimate/json_files.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/nostos/estimate/sweep.h"
#include "nostos/text.h"

namespace nostos {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMostUnits = 1000;
constexpr std::size_t kMostInputs = 10'000;
constexpr double kLargestCount = 1e15;

/// The library parses and frees without recursion, so any depth is safe.
Json parse(const ScriptFile& file) {
  if (file.text.find('\0') != std::string::npos)
    throw UsageError(fmt::format("{} has zero bytes, as UTF-16 does; save it as UTF-8", file.path));
  try {
    return Json::parse(file.text);
  } catch (const Json::parse_error& error) {
    const std::string_view message = error.what();
    throw PlanError(
        {std::make_shared<const ScriptFile>(file), std::clamp<std::size_t>(error.byte, 1, file.text.size() + 1) - 1},
        fmt::format("this is not JSON{}", message.substr(message.find(": "))));
  } catch (const Json::exception& error) {
    throw UsageError(fmt::format("{}: {}", file.path, error.what()));
  }
}

/// A JSON object that knows what to call itself in a message.
class Object {
 public:
  Object(const Json& json, std::string place) : json_(json), place_(std::move(place)) {
    if (!json.is_object()) fail("must be an object in braces");
  }

  const std::string& place() const { return place_; }
  [[noreturn]] void fail(std::string_view cause) const { throw UsageError(fmt::format("{} {}", place_, cause)); }
  bool has(const char* key) const { return json_.contains(key); }

  void allowOnly(const std::vector<std::string>& keys) const {
    for (const auto& entry : json_.items()) {
      if (std::ranges::count(keys, entry.key()) == 0) fail("has an " + unknownName("member", entry.key(), keys));
    }
  }

  double number(const char* key) const { return member(key, &Json::is_number, "a number").get<double>(); }
  std::string text(const char* key) const { return member(key, &Json::is_string, "a string").get<std::string>(); }
  const Json& list(const char* key) const { return member(key, &Json::is_array, "a list"); }
  std::int64_t count(const char* key, double least) const {
    const double value = number(key);
    if (value < least || value > kLargestCount || value != std::floor(value))
      fail(fmt::format("has '{}' of {}, but it must be a whole number from {} to {:g}", key, value, least,
                       kLargestCount));
    return static_cast<std::int64_t>(value);
  }

 private:
  const Json& member(const char* key, bool (Json::*isRight)() const noexcept, std::string_view kind) const {
    if (!has(key)) fail(fmt::format("lacks '{}'", key));
    const Json& value = json_.at(key);
    if (!(value.*isRight)()) fail(fmt::format("has '{}' as {}, but it must be {}", key, value.type_name(), kind));
    return value;
  }

  const Json& json_;
  std::string place_;
};

UnitInput inputOf(const Object& input) {
  input.allowOnly({"from", "events", "seconds", "wait"});
  if (input.has("events") == input.has("seconds")) input.fail("needs either 'events' or 'seconds'");
  if (input.has("seconds") && input.number("seconds") <= 0) input.fail("needs 'seconds' above zero");
  return {.from = input.text("from"),
          .events = input.has("events") ? input.count("events", 1) : 0,
          .seconds = input.has("seconds") ? input.number("seconds") : 0,
          .wait = input.has("wait") ? input.number("wait") : 0};
}

Unit unitOf(const Object& json) {
  json.allowOnly({"name", "inputs", "needs", "rate", "p", "emits"});
  Unit unit{.name = json.text("name"), .rate = json.has("rate") ? json.number("rate") : 0, .p = json.number("p")};
  if (json.has("emits")) {
    if (json.number("emits") <= 0) json.fail("needs 'emits' above zero");
    setEmits(unit, json.number("emits"));
  }
  const std::string needs = json.has("needs") ? json.text("needs") : "all";
  if (needs != "all" && needs != "any") json.fail(fmt::format("has 'needs' of '{}', but it must be all or any", needs));
  unit.needs = needs == "all" ? Unit::Needs::All : Unit::Needs::Any;
  if (!json.has("inputs")) return unit;
  for (const Json& input : json.list("inputs"))
    unit.inputs.push_back(inputOf({input, fmt::format("{}, input {},", json.place(), unit.inputs.size() + 1)}));
  return unit;
}

}  // namespace

bool isGraph(const ScriptFile& file) {
  return lowerCase(file.path).ends_with(".json") || absl::StripLeadingAsciiWhitespace(file.text).substr(0, 1) == "{";
}

std::vector<Unit> readGraph(const ScriptFile& file) {
  const Json json = parse(file);
  const Object graph(json, file.path + ": the graph");
  if (graph.list("units").size() > kMostUnits) graph.fail(fmt::format("has more than {} units", kMostUnits));
  std::vector<Unit> units;
  std::size_t inputs = 0;
  for (const Json& unit : graph.list("units")) {
    const std::string name = Object(unit, fmt::format("{}: unit {}", file.path, units.size() + 1)).text("name");
    inputs += units.emplace_back(unitOf({unit, fmt::format("{}: unit '{}'", file.path, name)})).inputs.size();
    if (inputs > kMostInputs) graph.fail(fmt::format("has more than {} inputs in all", kMostInputs));
  }
  return units;
}

std::vector<NodeStatistics> readProfile(const ScriptFile& file) {
  const Json json = parse(file);
  const Object profile(json, file.path + ": the profile, which must come from --stats,");
  std::vector<NodeStatistics> nodes;
  for (const Json& entry : profile.list("operators")) {
    const Object node(entry, fmt::format("{}: operator {}", file.path, nodes.size() + 1));
    const double busy = node.number("busy_seconds") * kSecond;
    if (busy < 0 || busy > static_cast<double>(kMaxTime)) node.fail("has 'busy_seconds' out of range");
    nodes.push_back({.name = node.text("name"),
                     .kind = node.text("kind"),
                     .rowsIn = static_cast<std::uint64_t>(node.count("rows_in", 0)),
                     .rowsOut = static_cast<std::uint64_t>(node.count("rows_out", 0)),
                     .busy = static_cast<Duration>(busy)});
  }
  return nodes;
}

}  // namespace nostos
