// The columns of an Arrow struct array, of which those in nested structs go by dotted names.
#pragma once

#include "nostos/arrow.h"

namespace nostos {

struct ArrowColumn {
  /// The names and positions of the children that lead to it.
  std::vector<std::string> names;
  std::vector<std::int64_t> path;
  /// Of its values, which for a dictionary are not its indexes.
  std::string format;
  /// Empty unless it has a dictionary.
  std::string indexFormat;

  std::string name() const;
  bool isDuration() const { return format.starts_with("tD"); }
  /// Nothing for a type that Nostos lacks.
  std::optional<Type> type() const;
  /// Copies `count` rows from `first` on. `unit` is what a number counts as a time or a duration. Throws DataError.
  Column read(const ArrowArray& array, std::int64_t first, std::int64_t count, Type as, Duration unit) const;
};

/// Throws DataError unless it describes a struct.
std::vector<ArrowColumn> arrowColumnsOf(const ArrowSchema& schema);

/// A name that is spelt the same wins over one that differs in case. Throws DataError.
const ArrowColumn& arrowColumnNamed(const std::vector<ArrowColumn>& columns, const std::string& name);

}  // namespace nostos
