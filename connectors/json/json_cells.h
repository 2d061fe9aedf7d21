// Single values as JSON, spelt as in whole rows.
#pragma once

#include "nostos/format.h"

namespace nostos {

class JsonCells {
 public:
  JsonCells(const StreamInfo& stream, const TextStyle& style);

  /// Each is good until the next call.
  std::string_view value(const Batch& batch, std::size_t row, std::size_t column);
  /// As it may stand between quotes. Null is nothing.
  std::string_view text(const Batch& batch, std::size_t row, std::size_t column);

 private:
  /// Each writes one column as an object with one member, which has no name.
  std::vector<std::unique_ptr<Encoder>> encoders_;
  std::string object_;
};

/// With its quotes.
std::string jsonStringOf(std::string_view text);

}  // namespace nostos
