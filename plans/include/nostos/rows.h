// Result rows, as a callback gets them.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "nostos/batch.h"

namespace nostos {

/// Some rows of one stream, in order. A copy shares the values and stays good after the callback returns.
class Rows {
 public:
  struct Origin {
    std::string stream;
    Schema schema;
    bool hasEnds = false;
  };

  Rows(std::shared_ptr<const Origin> origin, Batch batch) : origin_(std::move(origin)), batch_(std::move(batch)) {}

  const std::string& stream() const { return origin_->stream; }
  const Schema& schema() const { return origin_->schema; }
  std::size_t size() const { return batch_.size(); }

  const Column& column(std::size_t index) const { return *batch_.columns.at(index); }
  /// Throws UsageError if there is no such column.
  const Column& column(std::string_view name) const;

  /// kBeginning for a table's row.
  Time start(std::size_t row) const { return batch_.start(row); }
  /// Whether the query asked for intervals.
  bool hasEnds() const { return origin_->hasEnds; }
  /// kInfinity for a row that never ends. Throws UsageError unless `hasEnds`.
  Time end(std::size_t row) const;

  /// Those that start in [from, until).
  Rows startingIn(Time from, Time until) const;
  /// Other rows of the same stream.
  Rows holding(Batch batch) const { return {origin_, std::move(batch)}; }

 private:
  std::shared_ptr<const Origin> origin_;
  Batch batch_;
};

}  // namespace nostos
