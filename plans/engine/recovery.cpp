#include "plans/engine/recovery.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/endpoints.h"
#include "plans/optimizer/plan_graph.h"

namespace nostos {

SavedNode savedFormOf(const PlanNode& node, const std::string& fingerprint, std::uint64_t generation) {
  SavedNode saved{fingerprint, generation};
  if (node.sink && node.inputs.size() == 1) {
    std::string columns = node.endHandling == EndHandling::Reads ? "intervals" : "";
    for (const Field& field : node.inputs[0].info.schema)
      columns += fmt::format(" {} {}", field.name, typeName(field.type));
    saved.key = fingerprintOf(node, columns);
  }
  if (!node.stateless) saved.title = fmt::format("{} ({})", node.source ? node.source->name() : node.label, node.kind);
  return saved;
}

Recovery::Recovery(Checkpoint checkpoint)
    : format_(checkpoint.format), generations_(std::move(checkpoint.generations)) {
  for (SavedNode& node : checkpoint.nodes) unclaimed_.emplace(std::string(node.key), std::move(node));
}

std::uint64_t Recovery::generationOf(const std::string& query) const {
  if (const auto found = generations_.find(query); found != generations_.end()) return found->second;
  std::uint64_t next = 0;
  for (const auto& entry : generations_) next = std::max(next, entry.second + 1);
  return next;
}

std::optional<std::string> Recovery::claim(const SavedNode& wanted, bool isSource) {
  const auto [first, last] = unclaimed_.equal_range(wanted.key);
  auto found =
      std::find_if(first, last, [&](const auto& entry) { return entry.second.generation == wanted.generation; });
  if (found == last && isSource) found = first;
  if (!wanted.title.empty()) (found == last ? fresh_ : kept_).push_back(wanted.title);
  if (found == last) return std::nullopt;
  return std::move(unclaimed_.extract(found).mapped().state);
}

std::string Recovery::report() const {
  std::vector<std::string> dropped;
  for (const auto& entry : unclaimed_) {
    const std::string& title = entry.second.title;
    if (!title.empty() && std::ranges::count(fresh_, title) == 0) dropped.push_back(title);
  }
  std::ranges::sort(dropped);
  if (fresh_.empty() && dropped.empty()) return "Resuming from a checkpoint, with all state kept.";
  std::string text = "Resuming from a checkpoint of another plan.";
  const auto list = [&](const char* heading, const std::vector<std::string>& titles) {
    if (!titles.empty()) text += fmt::format("\n  {}: {}", heading, fmt::join(titles, ", "));
  };
  list("kept", kept_);
  list("starts afresh", fresh_);
  list("dropped", dropped);
  return text;
}

}  // namespace nostos
