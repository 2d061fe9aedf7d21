#include "plans/optimizer/plan_graph.h"

#include <absl/numeric/int128.h>
#include <fmt/format.h>

#include <unordered_set>

#include "connectors/endpoints.h"
#include "operators/expressions/expression.h"

namespace nostos {
std::string digest(std::string_view text) {
  const absl::uint128 prime = absl::MakeUint128(0x1000000, 0x13B);
  absl::uint128 hash = absl::MakeUint128(0x6C62272E07BB0142, 0x62B821756295C58D);
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * prime;
  return fmt::format("{:016x}{:016x}", absl::Uint128High64(hash), absl::Uint128Low64(hash));
}

std::vector<PlanNodePtr> nodesInOrder(const Roots& roots) {
  std::vector<PlanNodePtr> ordered;
  std::unordered_set<const PlanNode*> seen;
  std::vector<std::pair<PlanNodePtr, std::size_t>> path;
  const auto enter = [&](const PlanNodePtr& node) {
    if (seen.insert(node.get()).second) path.emplace_back(node, 0);
  };
  for (const PlanNodePtr& root : roots) {
    for (enter(root); !path.empty();) {
      auto& [node, nextInput] = path.back();
      if (nextInput < node->inputs.size()) {
        enter(node->inputs[nextInput++].node);
      } else {
        ordered.push_back(std::move(node));
        path.pop_back();
      }
    }
  }
  return ordered;
}

Roots rebuild(const Roots& roots, const std::function<Stream(const PlanNodePtr&, const PlanNode&)>& replace) {
  ByNode<std::pair<PlanNodePtr, std::size_t>> replacements;
  for (const PlanNodePtr& original : nodesInOrder(roots)) {
    std::shared_ptr<PlanNode> copy;
    for (std::size_t i = 0; i < original->inputs.size(); ++i) {
      const auto& [node, port] = replacements.at(original->inputs[i].node.get());
      if (node == original->inputs[i].node) continue;
      if (!copy) copy = std::make_shared<PlanNode>(*original);
      // The reader keeps its own names for the columns.
      copy->inputs[i].node = node;
      copy->inputs[i].port += port;
    }
    const Stream replacement = replace(copy ? copy : original, *original);
    replacements[original.get()] = {replacement.node, replacement.port};
  }
  Roots rebuilt;
  for (const PlanNodePtr& root : roots) rebuilt.push_back(replacements.at(root.get()).first);
  return rebuilt;
}

bool isColumn(const ExpressionPtr& expression) { return expression->kind == Expression::Kind::Column; }

bool onlyRenames(const PlanNode& node) {
  if (!node.projection) return node.kind == "UNION" && node.inputs.size() == 1;
  const std::vector<ExpressionPtr>& columns = *node.projection;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i]->kind != Expression::Kind::Column || columns[i]->column != i) return false;
  }
  return columns.size() == node.inputs[0].info.schema.size();
}

std::string fingerprintOf(const PlanNode& node, const std::string& upstream) {
  // A selection's or projection's detail only adds the names of columns.
  const bool namesOnly = node.selection || node.projection;
  std::string text =
      fmt::format("{}\n{}\n{}\n{}\n{}", node.projection ? "MAP" : node.kind, namesOnly ? "" : node.detail,
                  node.identity, node.source ? node.source->name() : "", upstream);
  for (const InputColumn& read : node.reads) text += fmt::format("\n{}.{}", read.input, read.column);
  for (const StreamInfo& output : node.outputs) {
    for (const Field& field : output.schema)
      text += fmt::format("\n{} {}", node.source ? field.name : "", typeName(field.type));
  }
  return digest(text);
}

ByNode<std::string> fingerprints(const Roots& roots) {
  ByNode<std::string> known;
  for (const PlanNodePtr& node : nodesInOrder(roots)) {
    std::string upstream;
    for (const Stream& input : node->inputs) upstream += fmt::format("{}:{} ", input.port, known.at(input.node.get()));
    known[node.get()] = fingerprintOf(*node, upstream);
  }
  return known;
}

}  // namespace nostos
