// Puts the rows from the parts of a split operator back in one order.
//
// Each part's rows are sorted by start and then by a tie: their group, or the position of the row that caused them.
// So they are merged like sorted lists. Written as start/tie:
//
//     part 0   1/a  1/c  4/a          merged   1/a  1/b  1/c  3/b  4/a
//     part 1   1/b  3/b
//
// Many rows are first cut into pieces at the same places in every part, such as before 3/b, and each piece is merged on
// a thread of its own. If part 1 had only paused after 3/b, its next row might come before 4/a, which therefore waits.
#pragma once

#include <optional>

#include "nostos/operator.h"
#include "operators/state/key_table.h"

namespace nostos {

/// What one part has emitted during one call.
class PartRows {
 public:
  void add(Batch batch);
  /// Prepares the order of ties: by that many leading columns, or else by the last column.
  Batch& finish(std::optional<std::size_t> orderColumns);

  bool empty() const { return rows_.empty(); }

  std::vector<Close> closes;
  /// False if the part has more to give for the same input.
  bool isComplete = true;

 private:
  friend void rejoin(std::span<PartRows* const> parts, bool dropsLastColumn, Output& output);

  Batch rows_;
  Keys ties_;
  std::uint32_t sent_ = 0;
};

/// Passes on the closes of all parts and emits their rows, by start and then by their ties, as far as
/// no incomplete part can still give earlier ones.
void rejoin(std::span<PartRows* const> parts, bool dropsLastColumn, Output& output);

}  // namespace nostos
