// Formats that cut each line into a fixed list of named fields.
#pragma once

#include "nostos/format.h"

namespace nostos {

struct LineFields {
  std::vector<std::string> names;
  /// Fills in a text for each name, with no address for null. False if the line does not fit. Any thread.
  std::function<bool(std::string_view line, std::vector<std::string_view>& fields)> split;
  /// What a line should have been, for messages.
  std::string expected;
};

/// Throws a PlanError if the schema has a column that is none of the fields.
std::shared_ptr<const InputFormat> bindLineFields(LineFields fields, Options& options, const Schema& schema,
                                                  const ValueReader& values);
/// Throws DataError if the sample has lines and none of them fits.
void surveyLineFields(const LineFields& fields, const Sample& sample, Survey& survey);

}  // namespace nostos
