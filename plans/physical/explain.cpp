#include "plans/physical/explain.h"
#include "nostos/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace nostos {
namespace {

/// The nodes of a plan, numbered from 1.
struct Listing {
  explicit Listing(const Roots& roots) : nodes(nodesInOrder(roots)) {
    for (const PlanNodePtr& node : nodes) {
      numbers.emplace(node.get(), numbers.size() + 1);
      for (const Stream& input : node->inputs) ++readers[input.node.get()];
    }
  }

  std::vector<PlanNodePtr> nodes;
  ByNode<std::size_t> numbers;
  ByNode<std::size_t> readers;
};

std::string shortened(const std::string& text, std::size_t most) {
  if (text.size() <= most) return text;
  while (most > 0 && (static_cast<unsigned char>(text[most]) & 0xC0U) == 0x80U) --most;
  return text.substr(0, most) + "...";
}

/// Nothing unless some are pruned.
std::string keptColumns(const PlanNode& node, const PhysicalPlan* physical) {
  if (physical == nullptr || node.outputs.empty()) return "";
  const ColumnSet& used = physical->use.at(&node).outputs[0];
  std::vector<std::string> names;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (used[i]) names.push_back(node.outputs[0].schema[i].name);
  }
  if (names.size() == used.size()) return "";
  return fmt::format("{} {} of {} columns{}{}", node.source ? "decodes" : "keeps", names.size(), used.size(),
                     names.empty() ? "" : ": ", fmt::join(names, ", "));
}

std::string listText(const Roots& roots, const PhysicalPlan* physical) {
  constexpr std::size_t kLongestDetail = 160;
  Listing listing(roots);
  std::string text;
  for (const PlanNodePtr& node : listing.nodes) {
    std::vector<std::string> inputs;
    for (const Stream& input : node->inputs) {
      inputs.push_back(fmt::format("{}#{}", input.port == 0 ? "" : fmt::format("{}:", input.port),
                                   listing.numbers[input.node.get()]));
    }
    const std::size_t readers = listing.readers[node.get()];
    text += fmt::format("  #{:<3} {} = {}({}){}\n", listing.numbers[node.get()], node->label, node->kind,
                        fmt::join(inputs, ", "), readers > 1 ? fmt::format("  shared by {}", readers) : "");
    for (const std::string& line : {shortened(node->detail, kLongestDetail), keptColumns(*node, physical)}) {
      if (!line.empty()) text += fmt::format("         {}\n", line);
    }
  }
  return text;
}

std::string cluster(const std::string& name, const std::string& title, const Roots& roots,
                    const PhysicalPlan* physical) {
  constexpr std::size_t kLongestDetail = 60;
  Listing listing(roots);
  std::string text = fmt::format("  subgraph cluster_{} {{\n    label={};\n", name, graphvizQuoted(title));
  for (const PlanNodePtr& node : listing.nodes) {
    std::string label = node->kind + " " + node->label;
    for (const std::string& line : {node->detail, keptColumns(*node, physical)}) {
      if (!line.empty()) label += "\n" + shortened(line, kLongestDetail);
    }
    const std::size_t number = listing.numbers[node.get()];
    text += fmt::format("    {}{} [label={}{}];\n", name, number, graphvizQuoted(label),
                        node->makeOperator ? "" : ", style=rounded");
    for (const Stream& input : node->inputs) {
      text += fmt::format("    {0}{1} -> {0}{2}{3};\n", name, listing.numbers[input.node.get()], number,
                          input.port == 0 ? "" : fmt::format(" [taillabel={}]", input.port));
    }
  }
  return text + "  }\n";
}

std::string firedText(const PhysicalPlan& physical) {
  return physical.firedRules.empty() ? "none" : fmt::format("{}", fmt::join(physical.firedRules, ", "));
}

}  // namespace

std::string explainText(const Roots& logical, const PhysicalPlan& physical) {
  return fmt::format("Plan as written\n{}\nRules that fired: {}\n\nPlan as it runs\n{}", listText(logical, nullptr),
                     firedText(physical), listText(physical.roots, &physical));
}

std::string explainGraphviz(const Roots& logical, const PhysicalPlan& physical) {
  return fmt::format("digraph plan {{\n  node [shape=box, fontname=Helvetica, fontsize=10];\n{}{}}}\n",
                     cluster("written", "As written", logical, nullptr),
                     cluster("running", "As it runs. Rules: " + firedText(physical), physical.roots, &physical));
}

}  // namespace nostos
