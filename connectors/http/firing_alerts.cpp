#include "connectors/http/firing_alerts.h"

#include <algorithm>

#include "connectors/json/json_cells.h"
#include "nostos/batch.h"

namespace nostos {

void FiringAlerts::fire(const std::string& labels, std::string payload) {
  resolve(labels);
  firing_[labels] = std::move(payload);
}

void FiringAlerts::resolve(const std::string& labels) {
  forgetToken(labels);
  firing_.erase(labels);
  orphans_.erase(labels);
}

void FiringAlerts::noteEnd(const std::string& labels, Time end) {
  if (!firing_.contains(labels) || end == kInfinity) return;
  if (end < kFirstToken) return orphan(labels);
  tokens_[labels] = end;
  labels_[end] = labels;
}

void FiringAlerts::close(Time token) {
  if (const auto entry = labels_.extract(token)) orphan(entry.mapped());
}

void FiringAlerts::noteUpstream(const std::multimap<std::string, std::string>& keys) {
  std::map<std::string, std::string> upstream;
  for (const auto& [name, key] : keys) upstream[R"("alertname":)" + jsonStringOf(name)] += key;
  if (upstream == upstream_) return;
  // Other operators number their rows anew.
  tokens_.clear();
  labels_.clear();
  const auto isKept = [&](const auto& rule) {
    return upstream.contains(rule.first) && upstream.at(rule.first) == rule.second;
  };
  const bool areAllKept = std::ranges::all_of(upstream_, isKept);
  for (const auto& alert : Alerts(firing_)) {
    const auto rule = std::ranges::find_if(
        upstream_, [&](const auto& each) { return alert.first.find(each.first) != std::string::npos; });
    // A query may have renamed it, and then any rule may be its own.
    if (rule != upstream_.end() ? !isKept(*rule) : !areAllKept) orphan(alert.first);
  }
  upstream_ = std::move(upstream);
}

void FiringAlerts::orphan(const std::string& labels) {
  forgetToken(labels);
  orphans_.insert(firing_.extract(labels));
}

void FiringAlerts::forgetToken(const std::string& labels) {
  if (const auto entry = tokens_.extract(labels)) labels_.erase(entry.mapped());
}

}  // namespace nostos
