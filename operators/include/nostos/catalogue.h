// Everything that a plan can name. Parsing, messages, help and the reference all read this one description.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "nostos/call.h"

namespace nostos {

struct AggregateSpec;
struct FunctionSpec;

struct ParameterSpec {
  std::string name;
  /// What kind of value it takes, for the reader: "predicate", "columns", "duration", "Boolean".
  std::string kind;
  std::string help;
  bool required = false;
};

struct OperatorSpec {
  static constexpr std::size_t kManyInputs = 256;

  std::string name;
  /// The heading under which the reference lists it.
  std::string family = "Extensions";
  std::string help;
  std::string example{};
  std::vector<ParameterSpec> parameters{};
  std::size_t minInputs = 1;
  std::size_t maxInputs = 1;
  /// Checks a call whose parameter names and number of inputs are already known to fit, and describes the result.
  std::function<PlanNode(const Call&)> bind;
};

/// Names ignore case. Adding a name that is taken throws UsageError.
class Catalogue {
 public:
  /// Everything that ships with Nostos.
  static Catalogue builtin();

  void add(OperatorSpec spec);
  void add(FunctionSpec spec);
  void add(AggregateSpec spec);

  /// Each throws a PlanError at `place` with the nearest name.
  const OperatorSpec& findOperator(std::string_view name, const Place& place) const;
  const FunctionSpec& findFunction(std::string_view name, const Place& place) const;

  /// Checks a call's parameter names and inputs against the operator that `call.kind` names, and binds it.
  PlanNode bind(Call call) const;

  /// Each by lower-case name.
  template <class Spec>
  using Entries = std::map<std::string, std::shared_ptr<const Spec>>;
  const Entries<OperatorSpec>& operators() const { return operators_; }
  const Entries<FunctionSpec>& functions() const { return functions_; }
  const Entries<AggregateSpec>& aggregates() const { return aggregates_; }

 private:
  Entries<OperatorSpec> operators_;
  Entries<FunctionSpec> functions_;
  Entries<AggregateSpec> aggregates_;
};

}  // namespace nostos
