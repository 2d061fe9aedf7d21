#include "nostos/plan_node.h"

namespace nostos {

Stream Stream::of(const PlanNodePtr& node, std::size_t port) {
  return {.node = node, .port = port, .info = node->outputs.empty() ? StreamInfo{} : node->outputs[port]};
}

Stream Stream::of(PlanNode node) { return of(std::make_shared<const PlanNode>(std::move(node))); }

Stream Stream::named(const std::string& newName) const {
  // The source's name and the nearest streams' are enough, and a long chain stays linear in size.
  constexpr std::size_t kMostQualifiers = 8;
  Stream stream = *this;
  stream.name = newName;
  for (Field& field : stream.info.schema) {
    if (!field.qualifiers.empty() && field.qualifiers.back() == newName) continue;
    if (field.qualifiers.size() == kMostQualifiers) field.qualifiers.erase(field.qualifiers.begin() + 1);
    field.qualifiers.push_back(newName);
  }
  return stream;
}

void PlanNode::copiesColumnsOf(std::size_t input) {
  if (!lineage) lineage.emplace();
  for (std::size_t i = 0; i < inputs[input].info.schema.size(); ++i) lineage->push_back({{input, i}});
}

void PlanNode::keyedBy(const std::vector<std::size_t>& columns) {
  readsColumns(0, columns);
  for (const std::size_t column : columns) keys.push_back({{column}, {column}});
}

void PlanNode::readsColumns(std::size_t input, const std::vector<std::size_t>& columns) {
  for (const std::size_t column : columns) reads.push_back({input, column});
}

}  // namespace nostos
