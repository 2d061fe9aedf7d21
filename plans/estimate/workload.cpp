#include "plans/estimate/workload.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/endpoints.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr double kHandOverSeconds = 1e-6;
constexpr double kLightRowSeconds = 10e-9;
constexpr double kHeavyRowSeconds = 200e-9;

}  // namespace

Workload::Workload(const EstimateSettings& settings)
    : settings_(settings),
      machine_(settings.wake ? MachineTimes{*settings.wake, kHandOverSeconds} : measuredMachineTimes()) {
  for (const NodeStatistics& node : settings.profile) profile_[{node.name, node.kind}].push_back(&node);
}

std::deque<const NodeStatistics*>& Workload::entriesOf(const PlanNode& node) {
  return profile_[{node.source ? node.source->name() : node.label, node.kind}];
}

double Workload::rateOf(const PlanNode& source) {
  const std::string& name = sources_.emplace_back(source.source->name());
  double rate = settings_.defaultRate;
  for (const auto& [given, value] : settings_.rates) {
    if (sameName(given, name)) rate = value;
  }
  // Any rate will do until `assumptions` has had the chance to point at a misspelt name.
  if (!(rate > 0)) unrated_.push_back(name);
  return rate > 0 ? rate : 1;
}

NodeWork Workload::workOf(const PlanNode& node, const std::string& unitName) {
  NodeWork work{node.stateless ? kLightRowSeconds : kHeavyRowSeconds};
  std::deque<const NodeStatistics*>& entries = entriesOf(node);
  const NodeStatistics* entry = entries.empty() ? nullptr : entries.front();
  if (entries.size() > 1) entries.pop_front();
  anyFound_ = anyFound_ || entry != nullptr;
  auto rows = static_cast<double>(entry == nullptr ? 0 : node.source ? entry->rowsOut : entry->rowsIn);
  // A table's rows come once, and so are no part of the rate.
  for (const Stream& input : node.inputs) {
    if (input.info.isTable && !entriesOf(*input.node).empty())
      rows -= static_cast<double>(entriesOf(*input.node).front()->rowsOut);
  }
  if (rows <= 0) {
    unmeasured_.push_back(unitName);
    return work;
  }
  work.secondsPerRow = static_cast<double>(entry->busy) / kSecond / rows;
  if (!node.makeOperator) return work;
  if (entry->rowsOut == 0) silent_.push_back(unitName);
  work.selectivity = entry->rowsOut == 0 ? 1 / (rows + 1) : static_cast<double>(entry->rowsOut) / rows;
  return work;
}

std::vector<std::string> Workload::assumptions() const {
  for (const auto& rate : settings_.rates) {
    if (std::ranges::none_of(sources_, [&](const std::string& name) { return sameName(name, rate.first); }))
      throw UsageError("a rate is given for an " + unknownName("source", rate.first, sources_));
  }
  if (!unrated_.empty()) {
    throw UsageError(fmt::format("the source '{0}' needs a rate in rows a second, as in --rate {0}=100", unrated_[0]));
  }
  if (!settings_.profile.empty() && !anyFound_) throw UsageError("the profile has none of this plan's operators");
  std::vector<std::string> lines{
      fmt::format("{}: {:.3g} us to wake a sink's thread, and {:.2g} us from one operator to the next",
                  settings_.wake ? "given" : "measured", machine_.wake * 1e6, machine_.handOver * 1e6)};
  if (!unmeasured_.empty()) {
    lines.push_back(fmt::format(
        "default: {:g} ns a row without state and {:g} ns otherwise, and one result for each row or window, {}",
        kLightRowSeconds * 1e9, kHeavyRowSeconds * 1e9,
        anyFound_ ? fmt::format("where the profile has no rows: {}", fmt::join(unmeasured_, ", "))
                  : "for every operator, as there is no profile"));
  }
  if (!silent_.empty()) {
    lines.push_back(fmt::format("default: the first result comes just after the sample's end, where it had none: {}",
                                fmt::join(silent_, ", ")));
  }
  return lines;
}

}  // namespace nostos
