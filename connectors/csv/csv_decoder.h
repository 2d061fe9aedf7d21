// Decodes the records of delimited text, once it is known which field holds which column.
#pragma once

#include "connectors/kit/text_input.h"
#include "nostos/values.h"

namespace nostos {

struct CsvLayout {
  static constexpr std::size_t kAbsent = SIZE_MAX;

  char delimiter = ',';
  /// Lines that begin with this are passed over. A line break stands for none.
  char comment = '\n';
  /// Text loses the spaces around it.
  bool trims = false;
  /// The field that holds each column of the schema, or kAbsent for a column of nulls.
  std::vector<std::size_t> fieldOfColumn{};
  /// A record with fewer fields is malformed.
  std::size_t leastFields = 0;
  /// With a header, so is one that has a value beyond this many. Zero for no bound.
  std::size_t mostFields = 0;
  ValueReader values{};
};

std::shared_ptr<const Decoder> makeCsvDecoder(CsvLayout layout, const DecodeSettings& settings);

}  // namespace nostos
