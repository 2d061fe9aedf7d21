// Delimited text as input: its options, and the search for its header.
#pragma once

#include "connectors/csv/csv_decoder.h"

namespace nostos {

/// Stands before the names in the W3C's format of logs.
inline constexpr std::string_view kFieldsMark = "#Fields:";

struct CsvSettings {
  /// Where rows have one field more than the header has names.
  enum class Unnamed : std::uint8_t { None, First, Last };

  static CsvSettings from(Options& options, const ValueReader& values);

  CsvLayout layoutFor(char found) const;
  /// The columns that a header's fields name. A name that repeats gets a number, as in Event and Event_2.
  std::vector<std::string> columnNames(std::span<const std::string_view> fields, bool numbersRepeats) const;

  std::optional<char> delimiter;
  std::optional<char> decimalMark;
  std::optional<char> comment;
  bool header = false;
  bool skipsFirstLine = false;
  bool trims = false;
  std::size_t unitRows = 0;
  /// Then another file of the same source may lack them.
  bool unitRowsAreGuessed = false;
  Unnamed unnamed = Unnamed::None;
  ValueReader values;
};

/// Nothing if the option is absent.
std::optional<char> delimiterOption(Options& options);

std::shared_ptr<const InputFormat> bindCsvInput(Options& options, const Schema& schema, const ValueReader& values);
/// Supplies the settings that the sample shows, and walks its values.
void surveyCsv(Options& options, const Sample& sample, Survey& survey);

}  // namespace nostos
