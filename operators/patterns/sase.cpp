// The SASE operator's entry in the catalogue.
#include <fmt/format.h>

#include <algorithm>

#include "nostos/catalogue.h"
#include "nostos/timing.h"
#include "operators/catalogue/builtins.h"
#include "operators/expressions/expression.h"
#include "operators/patterns/matcher.h"
#include "operators/rows/deadline_gate.h"

namespace nostos {
namespace {

/// A match ends when its last event does.
EndShape endsOfMatches(const Call& call, const Pattern& pattern) {
  if (pattern.endsInNegation()) return {};
  const bool open = std::ranges::any_of(call.inputs, [](const Stream& input) { return input.info.ends.open; });
  const std::vector<std::size_t>& ports = pattern.gates[pattern.steps.back().enter].ports;
  const auto neverEnds = [&](std::size_t port) { return call.input(port).ends.endless(); };
  if (!open && std::ranges::all_of(ports, neverEnds)) return {};
  const EndShape& last = call.input(ports[0]).ends;
  if (!open && ports.size() == 1 && last.partition.empty()) return last;
  return {.order = EndShape::Order::Any, .open = open};
}

/// The text alone does not say which input a type names, nor which column a qualified name does.
std::string identityOf(const Pattern& pattern) {
  std::string identity;
  const auto add = [&](const Formulas& formulas) {
    for (const Reference& reference : formulas.references) identity += fmt::format("{},", reference.column);
  };
  for (const Gate& gate : pattern.gates) {
    identity += fmt::format("[{}]", fmt::join(gate.ports, ","));
    identity += expressionIdentity(*conjunctionOf(gate.local));
    add(gate.joint);
  }
  add(pattern.acceptance);
  add(pattern.results);
  return identity;
}

std::string meaningOf(const Formulas& formulas) {
  std::string text;
  for (const Reference& each : formulas.references) {
    text += fmt::format("{}.{}.{}.{},", static_cast<int>(each.kind), each.step, each.column, each.index);
  }
  for (const ExpressionPtr& expression : formulas.expressions) text += expressionIdentity(*expression);
  return "(" + text + ")";
}

/// The pattern without its variables' and results' names.
std::string meaningOf(const Pattern& pattern) {
  std::string text = fmt::format("{} {}", static_cast<int>(pattern.strategy), pattern.within.value_or(-1));
  for (const auto& keys : pattern.keys) text += keys ? fmt::format("[{}]", fmt::join(*keys, ",")) : "-";
  for (const Gate& gate : pattern.gates) text += meaningOf(gate.joint);
  for (const Pattern::Step& step : pattern.steps) {
    text += fmt::format(" {}{}~{}", step.enter, step.extend ? "+" : "", fmt::join(step.negations, ","));
  }
  for (const auto& [gate, afterStep] : pattern.lateNegations) text += fmt::format(" {}~{}", gate, afterStep);
  for (const Tally& tally : pattern.tallies) {
    text += fmt::format(" {}.{}.{}.{}", static_cast<int>(tally.kind), tally.step, tally.column, tally.element);
  }
  return text + meaningOf(pattern.acceptance) + meaningOf(pattern.results);
}

/// Only an event of the last step completes a match.
Timing timingOf(const Pattern& pattern) {
  Timing timing{.ports = std::vector(pattern.inputs.size(), Timing::Port{.triggers = false})};
  for (const Pattern::Step& step : pattern.steps) {
    const std::vector<std::size_t>& ports = pattern.gates[step.enter].ports;
    if (ports.size() == 1) ++timing.ports[ports[0]].least;
  }
  for (const std::size_t port : pattern.gates[pattern.steps.back().enter].ports) timing.ports[port].triggers = true;
  if (pattern.endsInNegation()) {
    timing.waits = Timing::Waits::ForInstant;
    timing.deadline = pattern.within.value_or(0);
  }
  return timing;
}

PlanNode bindSase(const Call& call) {
  const auto pattern = std::make_shared<const Pattern>(bindPattern(call));
  PlanNode node = call.node();
  node.identity += identityOf(*pattern);
  call.get("query").means(meaningOf(*pattern));
  node.outputs = {
      {.schema = pattern->output,
       .unit = call.input().unit,
       .ends = endsOfMatches(call, *pattern),
       .isTable = std::ranges::all_of(call.inputs, [](const Stream& input) { return input.info.isTable; })}};
  node.lineage.emplace(pattern->output.size());
  for (std::size_t port = 0; port < pattern->used.size(); ++port) {
    for (std::size_t column = 0; column < pattern->used[port].size(); ++column) {
      if (pattern->used[port][column]) node.reads.push_back({port, column});
    }
  }
  node.timing = share(timingOf(*pattern));
  node.makeOperator = [pattern](const ColumnUse& use) { return makeMatcher(pattern, use); };

  const auto repeats = [](const Pattern::Step& step) { return step.extend.has_value(); };
  const bool hasRepeats = std::ranges::any_of(pattern->steps, repeats);
  // Contiguous runs end with the next event unless a step repeats, but each key still keeps its last ones.
  const bool endsByItself =
      !hasRepeats && (pattern->steps.size() == 1 || (pattern->isContiguous() && pattern->keyTypes.empty()) ||
                      pattern->strategy == Strategy::StrictContiguity);
  node.growsWithoutBound = !pattern->within && !endsByItself;
  node.growthHint = pattern->within ? "shorten WITHIN or narrow the conditions"
                                    : "give the pattern a WITHIN, so that its runs expire";
  if (hasRepeats && pattern->strategy == Strategy::SkipTillAnyMatch) {
    node.growthHint += "; under skip_till_any_match a + step doubles its runs with each event";
  }
  if (!pattern->endsInNegation()) return node;
  node.endHandling = EndHandling::Consumes;
  return dropDeadlinesPastInput(Stream::of(std::move(node)));
}

}  // namespace

void addPatterns(Catalogue& catalogue) {
  catalogue.add(OperatorSpec{
      .name = "SASE",
      .family = "Patterns",
      .help = "Finds sequences of events in its inputs, read in merged order, and gives one row for each match.",
      .example = "SASE({query='PATTERN SEQ(request a, ~(reply b)) WHERE [id] WITHIN 5 seconds RETURN a.id AS id'}, "
                 "request, reply)",
      .parameters = {{"query", "pattern", "A SASE+ query: PATTERN, WHERE, WITHIN and RETURN.", true},
                     {"oneMatchPerInstance", "Boolean", "Each first event gives only its first match. Default false."}},
      .maxInputs = OperatorSpec::kManyInputs,
      .bind = bindSase});
}

}  // namespace nostos
