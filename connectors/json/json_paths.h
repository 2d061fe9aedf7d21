// Finds a column's value by its dotted name. This is the general way: it tells names apart by case, reads an element
// by its number, as in `readings.0.v`, and gives a row for each element of the array that `unnest` names.
#pragma once

#include "connectors/json/json_values.h"

namespace nostos {

class JsonPaths {
 public:
  JsonPaths(ValueReader values, std::string unnest, const DecodeSettings& settings);

  /// Whether some column needs this way, so that one pass over the members would not do.
  bool isNeeded() const { return isNeeded_; }
  /// Appends the object's rows, or rejects its text.
  void appendRows(simdjson::dom::object object, std::string_view text, Decoded& out) const;

 private:
  struct Path {
    std::size_t column;
    /// From the object, or from the element if `inElement`.
    std::string name;
    bool inElement;
    /// Another column's name differs from it only in case.
    bool needsExactCase;
  };

  bool appendRow(simdjson::dom::object object, std::optional<simdjson::dom::element> item, std::string_view text,
                 Decoded& out) const;

  ValueReader values_;
  std::string unnest_;
  std::vector<Path> paths_;
  bool isNeeded_;
};

}  // namespace nostos
