#include "nostos/catalogue.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "nostos/aggregate.h"
#include "nostos/function.h"
#include "nostos/text.h"
#include "operators/catalogue/bound_arguments.h"
#include "operators/combining/table_versions.h"

namespace nostos {
namespace {

template <class Spec>
void putEntry(Catalogue::Entries<Spec>& entries, Spec spec) {
  const std::string key = lowerCase(spec.name);
  entries[key] = std::make_shared<const Spec>(std::move(spec));
}

template <class Spec>
const Spec& findEntry(const Catalogue::Entries<Spec>& entries, std::string_view what, std::string_view name,
                      const Place& place) {
  if (const auto found = entries.find(lowerCase(name)); found != entries.end()) return *found->second;
  std::vector<std::string> names;
  for (const auto& entry : entries) names.push_back(entry.second->name);
  throw PlanError(place, unknownName(what, name, names));
}

void checkInputs(const OperatorSpec& spec, const Call& call) {
  const std::size_t given = call.inputs.size();
  if (given < spec.minInputs || given > spec.maxInputs) {
    const std::string wanted = spec.minInputs == spec.maxInputs
                                   ? std::to_string(spec.minInputs)
                                   : fmt::format("{} to {}", spec.minInputs, spec.maxInputs);
    call.fail(fmt::format("{} takes {} input{}, not {}", spec.name, wanted, wanted == "1" ? "" : "s", given));
  }
  for (const Stream& input : call.inputs) {
    if (input.node->outputs.empty()) call.fail(fmt::format("{} is a sink and gives no rows", input.node->label));
  }
}

/// Also gives each name the catalogue's spelling and order, so that equal calls look equal.
void checkArguments(const OperatorSpec& spec, Call& call) {
  std::vector<std::string> names;
  names.reserve(spec.parameters.size() + 1);
  for (const ParameterSpec& parameter : spec.parameters) names.push_back(parameter.name);
  names.emplace_back("name");
  std::vector<std::optional<Argument>> byPosition(names.size());
  for (Argument& argument : call.arguments) {
    const auto isIt = [&](std::string_view name) { return sameName(name, argument.name); };
    const auto name = std::ranges::find_if(names, isIt);
    if (name == names.end()) {
      if (isTuningHint(argument.name)) continue;
      throw PlanError(argument.place, unknownName(spec.name + " parameter", argument.name, names));
    }
    std::optional<Argument>& slot = byPosition[name - names.begin()];
    if (slot) throw PlanError(argument.place, fmt::format("the parameter '{}' is given twice", *name));
    argument.name = *name;
    slot = std::move(argument);
  }
  call.arguments.clear();
  for (std::optional<Argument>& argument : byPosition) {
    if (argument) call.arguments.push_back(std::move(*argument));
  }
  for (const ParameterSpec& parameter : spec.parameters) {
    if (parameter.required) call.get(parameter.name);
  }
}

}  // namespace

ParameterSpec ParameterSpec::of(Role role, std::string name, std::string help) {
  constexpr std::array kKinds{"text", "duration",  "file to read", "file to write", "host",
                              "port", "host:port", "URL",          "variable"};
  return {std::move(name), kKinds[static_cast<std::size_t>(role)], std::move(help), false, role};
}

ParameterSpec ParameterSpec::locating() const {
  ParameterSpec copy = *this;
  copy.locates = true;
  return copy;
}

void Catalogue::claim(std::string_view kind, const std::string& name, bool isTaken) {
  if (isTaken && std::erase(replaceable_, fmt::format("{} {}", kind, lowerCase(name))) == 0)
    throw UsageError(fmt::format("the catalogue already has '{}'", name));
}

void Catalogue::add(OperatorSpec spec) {
  claim("operator", spec.name, operators_.contains(lowerCase(spec.name)));
  for (ParameterSpec& parameter : spec.parameters) {
    if (parameter.kind == "duration") parameter.role = ParameterSpec::Role::TimeSpan;
  }
  putEntry(operators_, std::move(spec));
}

void Catalogue::add(FunctionSpec spec) {
  claim("function", spec.name, functions_.contains(lowerCase(spec.name)));
  putEntry(functions_, std::move(spec));
}

void Catalogue::add(AggregateSpec spec) {
  claim("aggregate", spec.name, aggregates_.contains(lowerCase(spec.name)));
  putEntry(aggregates_, std::move(spec));
}

const OperatorSpec& Catalogue::findOperator(std::string_view name, const Place& place) const {
  return findEntry(operators_, "operator", name, place);
}

const FunctionSpec& Catalogue::findFunction(std::string_view name, const Place& place) const {
  return findEntry(functions_, "function", name, place);
}

PlanNode Catalogue::bind(Call call) const {
  const OperatorSpec& spec = findOperator(call.kind, call.place);
  call.kind = spec.name;
  checkArguments(spec, call);
  checkInputs(spec, call);
  if (policy_) policy_(spec, call);
  if (call.kind != spec.name) return bind(std::move(call));
  for (Argument& argument : call.arguments) awaitMeaning(argument.value);
  return overVersions(call, spec.bind(call));
}

}  // namespace nostos
