// What the first records of delimited text show about it.
#pragma once

#include <array>

#include "connectors/text/inputs.h"

namespace nostos {

/// Those that are tried when none is set. An earlier one wins a tie.
inline constexpr std::array<char, 4> kUsualDelimiters{'\t', ';', '|', ','};

class CsvSample {
 public:
  /// Throws DataError if the sample is empty or is no UTF-8 text. It must outlive this.
  CsvSample(const Sample& sample, std::optional<char> delimiter, std::string_view timeColumn);

  char delimiter() const { return delimiter_; }
  /// Whether the first full record looks like names above values.
  bool seemsToHaveHeader(const ValueReader& values) const;
  /// Without a header the columns are called c1, c2 and so on.
  Schema schema(bool header, const ValueReader& values) const;
  /// The values of the first full record and of those after it, up to `most` records.
  std::vector<std::vector<std::string>> records(std::size_t most) const;

 private:
  /// Calls `visit(fields, place)` for each record from `from` on that is not blank, while it returns true.
  template <class Visit>
  void forEachRecord(std::size_t from, char delimiter, Visit visit) const;
  bool findTimeColumn(std::span<const char> delimiters, std::string_view name);
  void findCommonestShape(std::span<const char> delimiters);

  const Sample& sample_;
  char delimiter_ = ',';
  /// Where the first full record begins, past any titles.
  std::size_t first_ = 0;
};

}  // namespace nostos
