#include "apps/service/alert_states.h"

#include <fmt/format.h>

#include <algorithm>

#include "apps/service/json.h"

namespace nostos {
namespace {

constexpr std::size_t kMostListedKeys = 10'000;
constexpr std::chrono::seconds kPatienceForAllAlerts(2);

}  // namespace

std::string alertStatesText(const Engine& engine, const HostedQueries& queries) {
  const auto deadline = std::chrono::steady_clock::now() + kPatienceForAllAlerts;
  std::vector<std::string> alerts;
  for (const HostedQuery& query : queries) {
    for (const auto& [name, alert] : query.alerts) {
      const auto node = std::ranges::find_if(query.status.nodes, [&label = alert.label](const RunningNode& each) {
        return each.node->kind == "ALERT" && each.node->label == label;
      });
      if (node == query.status.nodes.end()) continue;
      std::string keys = "null";
      if (const std::optional<Batch> all = engine.inspect(node->id, deadline - std::chrono::steady_clock::now())) {
        const std::vector<Batch> listed(all->empty() ? 0 : 1, all->slice(0, std::min(all->size(), kMostListedKeys)));
        keys = fmt::format(R"({{"total":{},{}}})", all->size(), rowMembers({alert.states}, listed));
      }
      alerts.push_back(
          fmt::format(R"({{"name":{},"query":{},"keys":{}}})", jsonString(name), jsonString(query.name()), keys));
    }
  }
  return fmt::format("[{}]", fmt::join(alerts, ","));
}

}  // namespace nostos
