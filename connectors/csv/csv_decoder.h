// Decodes the records of delimited text, once it is known which field holds which column.
#pragma once

#include "connectors/text/input_format.h"
#include "connectors/text/value_reader.h"

namespace nostos {

struct CsvLayout {
  char delimiter = ',';
  /// The field that holds each column of the schema.
  std::vector<std::size_t> fieldOfColumn{};
  /// A record with fewer fields is malformed.
  std::size_t leastFields = 0;
  /// With a header, so is one that has a value beyond this many. Zero for no bound.
  std::size_t mostFields = 0;
  ValueReader values{};
};

std::shared_ptr<const Decoder> makeCsvDecoder(CsvLayout layout, const DecodeSettings& settings);

}  // namespace nostos
