// Puts the rows from the parts of an exchange back in one order.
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

#include <functional>
#include <optional>

#include "operators/state/exchange.h"
#include "operators/state/gathered_output.h"

namespace nostos {

/// What one part has given in one call.
struct alignas(kPartAlignment) PartRows {
  GatheredOutput given;
  /// How many of those rows have left already.
  std::uint32_t sent = 0;
  /// False if the part has more to give for the same input.
  bool isComplete = true;
};

struct Rejoined {
  /// In order of their ends, which spares the runtime a sort.
  std::vector<Close> closes;
  std::vector<Batch> batches{};
};

/// Builds a batch from `build(pick)` for each column.
Batch builtBy(std::size_t width, const auto& build) {
  Batch batch{{}, build(std::mem_fn(&Batch::starts)), build(std::mem_fn(&Batch::ends))};
  batch.columns.reserve(width);
  for (std::size_t i = 0; i < width; ++i)
    batch.columns.push_back(build([i](const Batch& rows) -> const ColumnPtr& { return rows.columns[i]; }));
  return batch;
}

/// Takes the closes, and the rows as far as no incomplete part can still give earlier ones. Ties go by that many
/// leading columns, or else by the last column, which is dropped.
Rejoined rejoinInOrder(std::span<PartRows> parts, std::optional<std::size_t> orderColumns, std::size_t batchRows);

/// For parts that gave one row for each row of `input`, whose parts `order` names. What the part of the first row only
/// passed on from its own input, `firstTaken`, comes from `input` as it is.
Rejoined rejoinRowForRow(std::span<PartRows> parts, std::span<const std::uint8_t> order, const Batch& input,
                         const Batch& firstTaken);

}  // namespace nostos
