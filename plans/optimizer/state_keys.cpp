#include "plans/optimizer/state_keys.h"

#include <fmt/format.h>

#include "operators/catalogue/bound_arguments.h"

namespace nostos {
namespace {

std::string keyOfInput(const Stream& input, const ByNode<std::string>& keys) {
  const std::string& key = keys.at(input.node.get());
  return input.port == 0 ? key : fmt::format("{}:{}", key, input.port);
}

std::string keyOfOperator(const PlanNode& node, const ByNode<std::string>& keys) {
  if (onlyRenames(node)) return keyOfInput(node.inputs[0], keys);
  std::string text = structureOf(node);
  for (const Stream& input : node.inputs) text += fmt::format("\n{} {}", keyOfInput(input, keys), input.info.unit);
  for (const InputColumn& read : node.reads) text += fmt::format("\n{}.{}", read.input, read.column);
  for (const StreamInfo& output : node.outputs) {
    for (const Field& field : output.schema) text += fmt::format("\n{}", typeName(field.type));
  }
  return digest(text);
}

}  // namespace

ByNode<std::string> stateKeys(const Roots& roots, const std::function<std::string(const PlanNode&)>& sourceKey) {
  ByNode<std::string> keys;
  for (const PlanNodePtr& node : nodesInOrder(roots)) {
    std::string key = node->inputs.empty() ? sourceKey(*node) : keyOfOperator(*node, keys);
    keys.emplace(node.get(), std::move(key));
  }
  return keys;
}

}  // namespace nostos
