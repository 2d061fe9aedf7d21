#include "operators/windows/windows.h"

#include <array>

#include "operators/catalogue/builtins.h"

namespace nostos {
namespace {

PlanNode bindWindow(const Call& call) {
  const std::size_t type = call.get("type").asChoice({"time", "tuple", "unbounded"});
  Call specific = call;
  std::erase_if(specific.arguments, [](const Argument& argument) { return argument.name == "type"; });
  specific.kind = std::array{"TIMEWINDOW", "ELEMENTWINDOW", "TIMESTAMP"}[type];
  if (specific.kind == "TIMESTAMP") {
    specific.arguments.push_back(
        {"clearEnd", call.place, {Literal::Kind::Boolean, call.place, Text("true", call.place)}});
  }
  return call.catalogue.bind(specific);
}

OperatorSpec windowSpec() {
  return {.name = "WINDOW",
          .help = "The older spelling of TIMEWINDOW and ELEMENTWINDOW.",
          .example = "minute = WINDOW({type='time', size=[1, 'MINUTES'], slide=[1, 'MINUTES']}, plant)",
          .parameters = {{"type", "word", "'time', 'tuple', or 'unbounded' for an infinite end.", true},
                         {"size", "duration or integer", "As in those operators."},
                         {"advance", "duration", "For 'time'."},
                         {"slide", "duration", "For 'time'."},
                         {"timezone", "name", "For 'time'."},
                         {"offset", "duration", "For 'time'."},
                         {"partition", "columns", "For 'tuple'."}},
          .bind = bindWindow};
}

}  // namespace

PlanNode windowNode(const Call& call, EndShape shape) {
  if (call.input().isTable) {
    call.fail("a window needs a stream with time, but this input is a table; give its source a time column");
  }
  PlanNode node = call.node();
  node.outputs[0].ends = std::move(shape);
  node.endHandling = EndHandling::Consumes;
  node.copiesColumnsOf(0);
  return node;
}

void addWindows(Catalogue& catalogue) {
  for (const auto make : {timeWindowSpec, hopWindowSpec, eachHopSpec, elementWindowSpec, sessionWindowSpec,
                          predicateWindowSpec, windowSpec}) {
    OperatorSpec spec = make();
    spec.family = "Windows";
    catalogue.add(std::move(spec));
  }
}

}  // namespace nostos
