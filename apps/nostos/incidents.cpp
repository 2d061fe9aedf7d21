#include "apps/nostos/incidents.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>

#include "apps/nostos/text_table.h"
#include "nostos/text.h"

namespace nostos {
namespace {

void addIncident(AlertTotals& totals, Time fired, Time ended) {
  totals.firing += secondsOf(ended - fired);
  totals.longest = std::max(totals.longest, secondsOf(ended - fired));
}

std::string spanText(double seconds) { return absl::FormatDuration(absl::Milliseconds(std::round(seconds * 1000))); }

std::string openIncidentsText(const AlertTotals& alert) {
  constexpr std::size_t kMostShown = 10;
  std::multimap<Time, std::string> oldestFirst;
  for (const auto& [keys, fired] : alert.open) oldestFirst.emplace(fired, keys);
  std::string text;
  for (std::size_t shown = 0; const auto& [fired, keys] : oldestFirst) {
    if (shown++ == kMostShown) return text + fmt::format("  and {} more\n", countText(oldestFirst.size() - kMostShown));
    text += fmt::format("  {}{}still firing since {}\n", excerpt(keys), keys.empty() ? "" : ": ", isoTimeText(fired));
  }
  return text;
}

}  // namespace

struct Incidents::Watched {
  /// The batch has the keys and then the state.
  void take(const Batch& batch) {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      std::string keys;
      for (std::size_t column = 0; column + 1 < batch.columns.size(); ++column)
        keys += (column > 0 ? "," : "") + csvField(valueText(batch.column(column).value(row)));
      lastChange = batch.start(row);
      if (batch.columns.back()->text(row) == "firing") {
        ++totals.incidents;
        totals.open[keys] = lastChange;
      } else if (const auto incident = totals.open.extract(keys)) {
        addIncident(totals, incident.mapped(), lastChange);
      }
    }
  }

  AlertTotals totals;
  std::set<std::string> sources{};
  Time lastChange = kBeginning;
};

void Incidents::watch(PreparedQuery& plan, const std::string& variant) {
  for (const PlanNodePtr& node : nodesInOrder(plan.sinks)) {
    if (node->kind != "ALERT") continue;
    const std::shared_ptr<Watched> alert = alerts_.emplace_back(std::make_shared<Watched>(Watched{{node->label}}));
    for (const PlanNodePtr& upstream : nodesInOrder({node})) {
      if (upstream->source) alert->sources.insert(upstream->outputs[0].typeName);
    }
    std::vector<std::size_t> columns{1};
    while (node->outputs[0].schema[columns.back()].name != "state") columns.push_back(columns.back() + 1);
    plan.tap({Stream::of(node), [alert](const Batch& batch, bool /*finished*/) { alert->take(batch); }, columns,
              "incidents of " + node->label + variant});
  }
}

std::vector<AlertTotals> Incidents::totals(const RunFigures& figures) const {
  std::vector<AlertTotals> all;
  for (const std::shared_ptr<Watched>& alert : alerts_) {
    Time end = alert->lastChange;
    for (const NodeStatistics& node : figures) {
      if (alert->sources.contains(node.name)) end = std::max(end, node.details.lastStart);
    }
    AlertTotals& totals = all.emplace_back(alert->totals);
    for (const auto& incident : totals.open) addIncident(totals, incident.second, end);
  }
  return all;
}

std::string incidentsText(const std::vector<AlertTotals>& alerts) {
  std::string text;
  for (const AlertTotals& alert : alerts) {
    text += fmt::format("{}: {} incident{}", alert.name, countText(alert.incidents), alert.incidents == 1 ? "" : "s");
    if (alert.incidents > 0) {
      text += fmt::format(", {} still open, firing for {} in all and {} at the longest", countText(alert.open.size()),
                          spanText(alert.firing), spanText(alert.longest));
    }
    text += '\n' + openIncidentsText(alert);
  }
  return text;
}

}  // namespace nostos
