// Runs an operator whose keys are independent as several parts on several threads, and rejoins their rows in the order
// that one operator would have given them.
#pragma once

#include <functional>
#include <optional>

#include "nostos/plan_node.h"

namespace nostos {

/// The parts run side by side, so each is aligned to this and shares no cache line with another.
inline constexpr std::size_t kPartAlignment = 128;

/// A part whose one call could give far more rows than it takes. It stops when it has built kRowsOfPart of them, and is
/// called again with the same input once those have left.
class PausingPart {
 public:
  static constexpr std::size_t kRowsOfPart = 32768;
  virtual bool isPaused() const = 0;

 protected:
  ~PausingPart() = default;
};

struct KeySplit {
  static constexpr std::size_t kNever = ~std::size_t{0};
  /// For each input, what decides a row's part. With none, the operator is never split.
  std::vector<std::vector<ExpressionPtr>> keys;
  /// If set, rows that start together are ordered by this many leading columns, which a part must produce. Otherwise
  /// they are ordered by cause: each input batch of a part has its rows' positions in merged order as an extra last
  /// column, and the part appends to each output row the position of the row that completed it.
  std::optional<std::size_t> orderColumns;
  /// Whether its open rows carry tokens of its own, and not its input's.
  bool makesTokens = true;
  /// On fewer threads it does not split, though it still resumes state that was.
  std::size_t fewestThreads = 2;
  std::function<std::unique_ptr<Operator>(bool asPart)> make;
};

/// It splits only if its first rows come in a large batch with many keys, since otherwise that costs more than it
/// gains.
std::unique_ptr<Operator> splitByKey(KeySplit split);

std::vector<ExpressionPtr> columnKeys(const Schema& schema, const std::vector<std::size_t>& columns);

}  // namespace nostos
