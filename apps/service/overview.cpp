#include "apps/service/overview.h"

namespace nostos {

std::vector<const NodeStatistics*> Overview::figuresOf(const HostedQuery& query) const {
  std::vector<const NodeStatistics*> found;
  for (const RunningNode& node : query.status.nodes) {
    if (const auto entry = figures.find(node.id); entry != figures.end()) found.push_back(&entry->second);
  }
  return found;
}

std::string Overview::failureOf(const HostedQuery& query) const {
  for (const NodeStatistics* node : figuresOf(query)) {
    if (!node->failure.empty()) return node->failure;
  }
  return query.status.failure;
}

const NodeStatistics* Overview::stalledSinkOf(const HostedQuery& query) const {
  constexpr Duration kStalledAfter = 2 * kSecond;
  for (const NodeStatistics* node : figuresOf(query)) {
    if (node->blockedFor > kStalledAfter) return node;
  }
  return nullptr;
}

}  // namespace nostos
