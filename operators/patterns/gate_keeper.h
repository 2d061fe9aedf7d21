// Decides which of a pattern's gates an event passes.
#pragma once

#include <optional>
#include <vector>

#include "operators/patterns/formula_table.h"

namespace nostos {

class GateKeeper {
 public:
  explicit GateKeeper(const Pattern& pattern);

  /// Checks the conditions on the event alone, for all rows of a stretch of input.
  void screen(std::span<const Batch> batches);
  /// Whether a screened row meets them.
  bool admits(std::size_t gate, std::size_t port, std::size_t row) const {
    return admitted_[port][row * gates_.size() + gate] != 0;
  }
  bool anyAdmits(std::size_t port, std::size_t row) const { return anyAdmitted_[port][row] != 0; }

  /// For a gate's conditions that involve the run. Null if it has none.
  FormulaTable* jointTable(std::size_t gate) { return gates_[gate].joint ? &*gates_[gate].joint : nullptr; }

  std::size_t takeFailures();

 private:
  struct Checks {
    const Gate* gate;
    Evaluator local;
    std::optional<FormulaTable> joint;
  };

  std::vector<Checks> gates_;
  /// For each port, by row and then gate.
  std::vector<Buffer<std::uint8_t>> admitted_;
  std::vector<Buffer<std::uint8_t>> anyAdmitted_;
};

}  // namespace nostos
