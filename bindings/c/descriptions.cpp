// What an engine says about itself and its queries, as JSON.
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <cmath>

#include "bindings/c/arrow_source.h"
#include "bindings/c/handles.h"
#include "connectors/endpoints.h"
#include "connectors/json/json_cells.h"
#include "nostos/estimate.h"
#include "nostos/text.h"
#include "plans/optimizer/partitioning.h"

namespace nostos::c {
namespace {

struct Json {
  std::string text = "null";

  Json() = default;
  explicit(false) Json(const std::string& value) : text(jsonStringOf(value)) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  explicit(false) Json(Number value)
      : text(std::isfinite(static_cast<double>(value)) ? fmt::to_string(value) : "null") {}

  static Json object(const std::vector<std::pair<std::string, Json>>& members) {
    Json json =
        list(members, [](const auto& member) { return spelt(jsonStringOf(member.first) + ':' + member.second.text); });
    json.text.front() = '{';
    json.text.back() = '}';
    return json;
  }

  template <class Items, class Describe = std::identity>
  static Json list(const Items& items, Describe describe = {}) {
    std::string all;
    for (const auto& item : items) all += (all.empty() ? "" : ",") + Json(describe(item)).text;
    return spelt('[' + all + ']');
  }

 private:
  static Json spelt(std::string spelling) {
    Json json;
    json.text = std::move(spelling);
    return json;
  }
};

Json figuresOf(const NodeStatistics& node) {
  const bool isSource = node.role == NodeStatistics::Role::Source;
  return Json::object({{"id", node.id},
                       {"name", node.name},
                       {"kind", node.kind},
                       {"inputs", Json::list(node.inputs)},
                       {"rows_in", node.rowsIn},
                       {"rows_out", node.rowsOut},
                       {"late", isSource ? node.source.late : node.late},
                       {"malformed", node.source.malformed},
                       {"empty", node.source.empty},
                       {"skewed", node.details.skewed},
                       {"lost", node.details.lost},
                       {"failed_values", node.failedValues},
                       {"undelivered", node.undelivered},
                       {"busy_seconds", secondsOf(node.busy)},
                       {"state_bytes", node.stateBytes},
                       {"waiting_for", node.waitingFor}});
}

Json estimateOf(const PreparedQuery& query, const std::map<std::string, std::string>& rates) {
  EstimateSettings settings;
  for (const auto& [source, rate] : rates) {
    if (!absl::SimpleAtod(rate, &settings.rates[source])) throw UsageError("a rate is a number of rows a second");
  }
  const Estimate result = query.estimate(settings);
  const auto describe = [](const OutputEstimate& output) {
    return Json::object({{"name", output.name},
                         {"output_latency", output.outputLatency.value},
                         {"activity_latency", output.activityLatency.value},
                         {"reactivity_latency", output.reactivityLatency.value},
                         {"complexity", output.complexity.value},
                         {"output_rate", output.rate},
                         {"costliest", output.costliest}});
  };
  return Json::object({{"outputs", Json::list(result.outputs, describe)},
                       {"warnings", Json::list(result.warnings)},
                       {"assumptions", Json::list(result.assumptions)}});
}

Json inputOf(const std::pair<const std::string, ArrowInput>& named) {
  const ArrowInput& input = named.second;
  const auto describe = [&](const Field& field) {
    const std::size_t i = &field - input.schema.data();
    return Json::object({{"name", field.name},
                         {"path", Json::list(input.table->columns()[i].names)},
                         {"type", std::string(typeName(field.type))},
                         {"place", input.table->columns()[i].path[0]},
                         {"is_duration", field.unit != 0},
                         {"read", input.read[i] || i == input.time}});
  };
  return Json::object({{"name", named.first},
                       {"columns", Json::list(input.schema, describe)},
                       {"time", input.time ? Json(*input.time) : Json()},
                       {"unit", input.unit}});
}

Json obstacleOf(const PlanNode* node, const std::string& why) {
  return node != nullptr ? Json(std::string(PlanError(node->place, node->kind + " " + why).what())) : Json();
}

Json distributionOf(const PreparedQuery& query, const std::map<std::string, std::string>& broadcastNames) {
  if (query.results.size() != 1 || query.sinks.size() != 1)
    throw UsageError("a query that runs in parts must have one result and no sink");
  const PlanNodePtr& root = query.results[0].node;
  Broadcast broadcast;
  bool readsClock = false;
  for (const PlanNodePtr& node : nodesInOrder({root})) {
    if (node->source && node->kind != kArrowTableKind)
      throw PlanError(node->place, "a query that runs in parts reads only the tables that it is given");
    if (node->source && broadcastNames.contains(node->source->name())) broadcast.insert(node.get());
    readsClock = readsClock || node->readsSourceTime;
  }
  const PlanDivision division = divideByKeys(root, broadcast);
  const TimeReach reach = timeReachOf(root, broadcast);
  const auto describe = [](const Partitioning& way) {
    std::vector<std::pair<std::string, Json>> columns;
    columns.reserve(way.bySource.size());
    for (const auto& [source, column] : way.bySource) columns.emplace_back(source->source->name(), column);
    return Json::object(columns);
  };
  return Json::object({{"inputs", Json::list(arrowInputsOf(query), inputOf)},
                       {"reads_clock", readsClock},
                       {"free", division.isFree},
                       {"keys", Json::list(division.ways, describe)},
                       {"against_keys", obstacleOf(division.obstacle, "needs the rows of all keys")},
                       {"back", reach.back},
                       {"ahead", reach.ahead},
                       {"against_time", obstacleOf(reach.obstacle, "has no known bound on its reach in time")}});
}

}  // namespace
}  // namespace nostos::c

using namespace nostos;     // NOLINT(google-build-using-namespace)
using namespace nostos::c;  // NOLINT(google-build-using-namespace)

nostos_error* nostos_engine_describe(nostos_engine* engine, const nostos_query* query, const char* what,
                                     const char* const* settings, char** out) {
  return guarded([&] {
    const std::string topic = what;
    const std::vector<std::string> topics{"plan", "estimate", "distribution"};
    if (std::ranges::count(topics, topic) == 0) throw UsageError(unknownName("description", topic, topics));
    GivenSettings given(settings);
    const auto rates = given.withPrefix("rate.");
    const auto broadcast = given.withPrefix("broadcast.");
    given.rejectUnread();
    engine->plan(*query, [&](const Query& text) {
      const PreparedQuery prepared = engine->engine->prepare(text);
      *out = copyForCaller(topic == "plan"       ? prepared.explain()
                           : topic == "estimate" ? estimateOf(prepared, rates).text
                                                 : distributionOf(prepared, broadcast).text);
    });
  });
}

nostos_error* nostos_engine_statistics(nostos_engine* engine, char** out) {
  return guarded([&] { *out = copyForCaller(Json::list(engine->engine->statistics(), figuresOf).text); });
}
