// Runs an operator whose keys are independent as one part for each partition of the keys. The parts run side by side,
// and their rows are rejoined in the order that one operator would have given them.
#pragma once

#include <functional>
#include <optional>

#include "nostos/plan_node.h"

namespace nostos {

/// Each part is aligned to this, so that it shares no cache line with another.
inline constexpr std::size_t kPartAlignment = 128;

/// A part whose one call could give far more rows than it takes. It stops when it has built kRowsOfPart of them, and is
/// called again with the same input once those have left.
class PausingPart {
 public:
  static constexpr std::size_t kRowsOfPart = 16384;
  virtual bool isPaused() const = 0;

 protected:
  struct RunPosition {
    std::size_t run = 0;
    std::uint32_t row = 0;
  };

  ~PausingPart() = default;
};

/// Where a row costs an operator less than decoding it, the first few threads have better things to do.
inline constexpr std::size_t kThreadsForCheapRows = 3;
inline std::size_t threadsToSplit(std::size_t functions) { return functions < 2 ? kThreadsForCheapRows : 2; }

struct KeySplit {
  static constexpr std::size_t kNever = ~std::size_t{0};
  /// For each input, what decides a row's part. With none, the operator is never split.
  std::vector<std::vector<ExpressionPtr>> keys;
  /// For each input, the columns that the operator uses.
  std::vector<ColumnSet> used;
  /// If set, rows that start together are ordered by this many leading columns, which a part must produce. Otherwise
  /// they are ordered by cause: each input batch of a part has its rows' positions in merged order as an extra last
  /// column, and the part appends to each output row the position of the row that completed it.
  std::optional<std::size_t> orderColumns;
  /// Whether its open rows carry tokens of its own, and not its input's.
  bool makesTokens = true;
  /// Whether its heartbeat depends on its keys, so that one part may give rows that another's will come before.
  bool lagsByKey = false;
  /// Below this many threads it splits only for many keys, or for a checkpoint. With kNever it only resumes state that
  /// was split.
  std::size_t fewestThreads = 2;
  /// Whether it has one input, and keeps no row once the heartbeat has passed its start. Then it can split later.
  bool emptiesAtEachInstant = false;
  std::function<std::unique_ptr<Operator>(bool asPart)> make;
};

/// State cannot be divided afterwards. So a run with checkpoints, which may resume on any number of threads, has many
/// partitions from the start, and any other run one for each thread.
std::unique_ptr<Operator> exchangeByKey(KeySplit split);

/// Gives the node that exchange. A checkpoint that names `wholeForm` holds the state of one operator, outside any.
void setSplitForm(PlanNode& node, const std::string& wholeForm, const std::function<KeySplit(const ColumnUse&)>& split);

std::vector<ExpressionPtr> columnKeys(const Schema& schema, const std::vector<std::size_t>& columns);

}  // namespace nostos
