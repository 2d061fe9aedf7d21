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
struct FormatSpec;
struct FunctionSpec;
struct TransportSpec;

struct ParameterSpec {
  /// What its value is to the host. The help, the check that spares files and a server's sandbox all go by this.
  enum class Role : std::uint8_t {
    Plain,
    TimeSpan,
    /// A path. For reading it may also be a folder or a pattern.
    FileRead,
    FileWritten,
    /// These two go together, and the host is 127.0.0.1 unless it is set.
    Host,
    Port,
    /// host:port.
    Address,
    Url,
    /// The name of the environment variable that holds the value.
    Secret,
  };

  /// `library.NAME` stands for every setting that begins with `library.`.
  std::string name;
  /// What kind of value it takes, for the reader: "predicate", "columns", "duration", "Boolean".
  std::string kind;
  std::string help;
  bool required = false;
  Role role = Role::Plain;
  /// It says where a source reads, or where and how a sink writes. A saved position holds while these stay the same.
  bool locates = false;

  static ParameterSpec of(Role role, std::string name, std::string help);
  ParameterSpec locating() const;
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

/// Names ignore case. Adding a name that is taken throws UsageError, except that a program's own entry takes the place
/// of a built-in one that came after release 0.1, so that a new built-in breaks no program.
class Catalogue {
 public:
  /// Everything that ships with Nostos.
  static Catalogue builtin();

  void add(OperatorSpec spec);
  void add(FunctionSpec spec);
  void add(AggregateSpec spec);
  /// These also give their parameters to ACCESS and SENDER.
  void add(TransportSpec spec);
  void add(FormatSpec spec);

  /// Sees each call before it is bound, and may change it or refuse it with a PlanError.
  using Policy = std::function<void(const OperatorSpec&, Call&)>;
  void setPolicy(Policy policy) { policy_ = std::move(policy); }
  const Policy& policy() const { return policy_; }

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

  const Entries<TransportSpec>& transports() const { return transports_; }
  const Entries<FormatSpec>& formats() const { return formats_; }

 private:
  /// Throws UsageError unless an entry of this kind may be added under the name.
  void claim(std::string_view kind, const std::string& name, bool isTaken);
  void addParameters(const std::string& operatorName, const std::vector<ParameterSpec>& parameters);

  Entries<OperatorSpec> operators_;
  Entries<FunctionSpec> functions_;
  Entries<AggregateSpec> aggregates_;
  Entries<TransportSpec> transports_;
  Entries<FormatSpec> formats_;
  /// The kind and lower-case name of each built-in entry that gives way.
  std::vector<std::string> replaceable_;
  Policy policy_;
};

}  // namespace nostos
