#include "operators/patterns/gate_keeper.h"

#include "operators/expressions/expression.h"

namespace nostos {

GateKeeper::GateKeeper(const Pattern& pattern) : admitted_(pattern.inputs.size()), anyAdmitted_(pattern.inputs.size()) {
  gates_.reserve(pattern.gates.size());
  for (const Gate& gate : pattern.gates) {
    gates_.push_back({&gate, Evaluator(conjunctionOf(gate.local)), std::nullopt});
    if (!gate.joint.expressions.empty()) gates_.back().joint = FormulaTable::ofConditions(gate.joint);
  }
}

void GateKeeper::screen(std::span<const Batch> batches) {
  for (std::size_t port = 0; port < batches.size(); ++port) {
    admitted_[port].clear();
    admitted_[port].resize(batches[port].size() * gates_.size(), 0);
    anyAdmitted_[port].clear();
    anyAdmitted_[port].resize(batches[port].size(), 0);
  }
  for (std::size_t gate = 0; gate < gates_.size(); ++gate) {
    for (const std::size_t port : gates_[gate].gate->ports) {
      if (batches[port].empty()) continue;
      for (const std::uint32_t row : gates_[gate].local.select(batches[port])) {
        admitted_[port][row * gates_.size() + gate] = 1;
        anyAdmitted_[port][row] = 1;
      }
    }
  }
}

std::size_t GateKeeper::takeFailures() {
  std::size_t failures = 0;
  for (Checks& checks : gates_)
    failures += checks.local.takeFailures() + (checks.joint ? checks.joint->takeFailures() : 0);
  return failures;
}

}  // namespace nostos
