// Rows as CSV and as a table, beside the JSON that format.h offers.
#pragma once

#include "nostos/format.h"

namespace nostos {

struct CsvStyle {
  char delimiter = ',';
  bool header = true;
};

std::unique_ptr<Encoder> makeCsvEncoder(const StreamInfo& stream, const TextStyle& style, const CsvStyle& csv = {});
/// With a name, for rows among those of other streams, each line begins with it and labels its values.
std::unique_ptr<Encoder> makeTableEncoder(const StreamInfo& stream, const TextStyle& style,
                                          const std::string& name = {});

ParameterSpec timeFormatParameter();
/// Nothing if the sink leaves `timeFormat` to the run.
std::optional<bool> timesAsNumbersOption(Options& options);

}  // namespace nostos
