#include <nlohmann/json.hpp>

#include "apps/nostos/estimate/report.h"

namespace nostos {
namespace {

using OrderedJson = nlohmann::ordered_json;

OrderedJson jsonOf(const OutputEstimate& output) {
  OrderedJson json;
  OrderedJson paths;
  OrderedJson ranges;
  for (const auto& [name, metric] : metricsOf(output)) {
    json[name] = metric->value;
    paths[name] = metric->path;
    const Range& range = metric->range;
    ranges[name] = {{"least", range.least},
                    {metric == &output.reactivityLatency ? "mean" : "median", range.usual},
                    {"most", range.most}};
  }
  if (output.complexity.value < 0x1p53) json["complexity"] = static_cast<std::int64_t>(output.complexity.value);
  json["ranges"] = ranges;
  json["processing"] = output.processing;
  json["output_rate"] = output.rate;
  json["critical_paths"] = paths;
  json["costliest"] = output.costliest;
  return json;
}

OrderedJson jsonOf(const Estimate& estimate) {
  OrderedJson json;
  for (const OutputEstimate& output : estimate.outputs) json["outputs"][output.name] = jsonOf(output);
  for (const UnitEstimate& each : estimate.units) {
    json["units"][each.unit.name] = {{"input_rate", each.inputRate},
                                     {"input_silence", each.inputSilence},
                                     {"output_rate", each.outputRate},
                                     {"output_silence", each.outputSilence},
                                     {"delay", each.delay},
                                     {"load", each.load}};
  }
  json["warnings"] = estimate.warnings;
  json["assumptions"] = estimate.assumptions;
  return json;
}

OrderedJson jsonOf(const EstimateReport& report) {
  if (report.swept.empty() && report.candidates.size() == 1) return jsonOf(report.candidates[0].estimate);
  OrderedJson all = OrderedJson::array();
  for (const Candidate& candidate : report.candidates) {
    OrderedJson json{{report.swept.empty() ? "plan" : "value", candidate.label}};
    json.update(jsonOf(candidate.estimate));
    for (const OutputEstimate& output : candidate.estimate.outputs) {
      if (report.swept.empty()) break;
      OrderedJson& changed = json["outputs"][output.name]["changed_paths"] = OrderedJson::array();
      for (const auto& metric : report.changedPaths(all.size(), output)) changed.push_back(metric.first);
    }
    all.push_back(std::move(json));
  }
  if (report.swept.empty()) return {{"plans", all}, {"fastest", report.fastest().label}};
  return {{"parameter", report.swept}, {"steps", all}};
}

}  // namespace

std::string reportJson(const EstimateReport& report) {
  return jsonOf(report).dump(2, ' ', false, OrderedJson::error_handler_t::replace) + "\n";
}

}  // namespace nostos
