// The logical ALERT: reads its parameters, and puts the nodes that alerts share before it.
#include <fmt/format.h>

#include <set>

#include "nostos/text.h"
#include "nostos/timing.h"
#include "operators/aggregates/aggregate_call.h"
#include "operators/alerts/alerts.h"
#include "operators/catalogue/builtins.h"
#include "operators/expressions/expression.h"
#include "operators/rows/deadline_gate.h"
#include "operators/state/column_times.h"

namespace nostos {
namespace {

void readConditions(const Call& call, AlertPlan& plan) {
  const Schema& schema = call.input().schema;
  const Literal* fire = call.find("fire");
  const bool isOnSilence = call.find("silentFor") != nullptr;
  if ((fire != nullptr) == isOnSilence || (isOnSilence && call.find("fireFor") != nullptr))
    call.fail("an alert takes either 'fire', perhaps with 'fireFor', or 'silentFor'");
  if (fire != nullptr) plan.fire = call.predicate(*fire, schema);
  plan.fireFor = isOnSilence ? call.positiveDuration("silentFor") : call.duration("fireFor");
  if (const Literal* resolve = call.find("resolve")) plan.resolve = call.predicate(*resolve, schema);
  plan.resolveFor = call.duration("resolveFor");
  if (const Literal* forget = call.find("forgetAfter")) {
    plan.forgetAfter = call.positiveDuration("forgetAfter");
    if (isOnSilence && *plan.forgetAfter <= plan.fireFor)
      forget->fail("a key would be forgotten before its silence fires");
  }
}

void readOutputs(const Call& call, AlertPlan& plan) {
  plan.output = {{"alert", Type::String}};
  for (const std::size_t column : plan.keys) {
    const Field& key = call.input().schema[column];
    plan.output.push_back({.name = key.name, .type = key.type, .unit = key.unit});
  }
  plan.output.insert(plan.output.end(),
                     {{"state", Type::String}, {"since", Type::Timestamp}, {"at", Type::Timestamp, {}, true}});
  for (const Literal& entry : call.find("report") != nullptr ? call.get("report").asList() : std::vector<Literal>()) {
    if (entry.items.size() != 3) entry.fail("expected [function, column, name], such as ['MAX', 'temp', 'peak']");
    const AggregateCall bound = bindAggregateCall(call, entry.items[0], entry.items[1].asList(), Merging::InOrder);
    if (bound.isTimeWeighted) entry.fail("TIMEAVG needs a tumbling window; an alert can report integral");
    plan.reports.push_back(bound.aggregation);
    plan.output.push_back(bound.result);
    plan.output.back().name = entry.items[2].asName();
  }
  std::set<std::string> names;
  for (const Field& field : plan.output) {
    if (names.insert(lowerCase(field.name)).second) continue;
    call.fail(fmt::format("the alert would have two columns called '{}'; give the key or the report another name",
                          field.name));
  }
}

/// A row that an operator has moved past the last time of the sources would prove deadlines that never came.
Stream withinSourceTime(const Stream& input) {
  const PlanNode* node = input.node.get();
  while (node->selection || node->projection || node->clock) node = node->inputs[0].node.get();
  return node->source ? input : Stream::of(dropDeadlinesPastInput(input));
}

PlanNode bindAlert(const Call& call) {
  if (call.input().isTable) call.fail("an alert needs rows with a time column, but these are a table");
  PlanNode node = call.node();
  AlertPlan plan{.name = node.label, .keys = call.columns("group_by"), .rowsEnd = !call.input().ends.endless()};
  readConditions(call, plan);
  readOutputs(call, plan);
  node.inputs = {withKeyNumbers(node, withinSourceTime(call.inputs[0]), plan.keys, plan.forgetAfter)};
  plan.input = node.inputs[0].info.schema;

  // The name is in its rows.
  node.identity += " " + plan.name;
  node.outputs = {{.schema = plan.output, .unit = call.input().unit, .ends = {EndShape::Order::Any, true}}};
  node.endHandling = EndHandling::Consumes;
  node.readsSourceTime = true;
  node.lineage.emplace(plan.output.size());
  node.readsColumns(0, plan.keys);
  node.readsColumns(0, {plan.input.size() - 1});
  std::vector<ExpressionPtr> read{plan.fire, plan.resolve};
  for (const Aggregation& report : plan.reports)
    read.insert(read.end(), report.arguments.begin(), report.arguments.end());
  for (const ExpressionPtr& expression : read) {
    if (expression) node.readsColumns(0, columnsOf(*expression));
  }
  for (std::size_t i = 0; i < plan.keys.size(); ++i) node.keys.push_back({{plan.keys[i]}, {i + 1}});
  node.times.resize(plan.output.size());
  node.times[plan.keys.size() + 3] = startItself();
  node.timing = share(Timing{.waits = Timing::Waits::ForInstant, .deadline = plan.fireFor});
  node.growthHint = "it remembers every key; FORGET AFTER drops the silent ones";
  node.makeOperator = AlertMaker{plan};
  return node;
}

}  // namespace

void addAlertOperators(Catalogue& catalogue) {
  catalogue.add(OperatorSpec{
      .name = "ALERT",
      .family = "Alerts",
      .help =
          "A row each time that a key begins or ceases to fire: `alert`, the keys, `state`, `since`, `at` and the "
          "reports. A row's verdict holds until its key's next row or its own end. A firing row is valid until it is "
          "resolved.",
      .example = "hot = ALERT({fire='temp > 90', fireFor='2min', resolve='temp < 85', group_by=['machine'],\n"
                 "             report=[['MAX', 'temp', 'peak']]}, plant)",
      .parameters = {{"fire", "predicate", "The condition."},
                     {"fireFor", "duration", "How long it must hold. Zero by default."},
                     {"silentFor", "duration", "In place of these two: fires when a key has had no row for so long."},
                     {"resolve", "predicate", "What must hold to resolve it, besides that `fire` is not true."},
                     {"resolveFor", "duration", "For how long. Zero by default."},
                     {"forgetAfter", "duration",
                      "Drops a key that is silent for so long. If it was firing, it is `stale`."},
                     {"group_by", "columns", "Each key has a state of its own."},
                     {"report", "list",
                      "Each is [function, column, name], over the key's rows from `since` through `at`."}},
      .bind = bindAlert});
}

}  // namespace nostos
