// One value's text as a value of its column's type, the way a source's settings ask.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nostos/column.h"

namespace nostos {

class Options;
struct Decoded;

/// What a value should have been, and the option that may help.
struct Mismatch {
  std::string expected;
  std::string hint{};
};

/// Reads numbers in a source's unit, or text in its `dateFormat` and `timezone`.
class TimeReader {
 public:
  TimeReader() = default;
  explicit TimeReader(Options& options);

  /// Each fills in `mismatch` when it returns nothing.
  std::optional<Time> fromText(std::string_view text, Mismatch& mismatch) const;
  std::optional<Time> fromCount(std::int64_t count, Mismatch& mismatch) const;
  std::optional<Time> fromReal(double count, Mismatch& mismatch) const;
  /// When the day that the text names began.
  std::optional<Time> midnightOf(std::string_view text) const;
  /// Whether the text is spelt as `dateFormat` says, whatever becomes of it in the time zone.
  bool fitsDateFormat(std::string_view text) const;
  /// Whether the text is a time in one of the spellings that need no `dateFormat` to be inferred.
  static bool hasCommonSpelling(std::string_view text);

  Duration unit() const { return unit_; }
  bool hasDateFormat() const { return hasDateFormat_; }
  /// Whether it has neither a `dateFormat` nor a `timezone`.
  bool isPlain() const { return calendar_ == nullptr; }

  /// The engine calls this in order of arrival, for what depends on the rows before: a missing year, and with
  /// `repeatedTime='inOrder'` the pass of an hour that a clock repeats. `latest` is the start to go on from, and a
  /// row may lie `tolerance` before it. Without a tolerance the rows are in no order, and each goes on from the last.
  void settle(Decoded& rows, Time& latest, std::optional<Duration> tolerance) const;
  /// Whether `settle` may change anything.
  bool settles() const;

 private:
  struct Calendar;

  Duration unit_ = kMillisecond;
  bool hasDateFormat_ = false;
  std::shared_ptr<const Calendar> calendar_;
};

struct ValueReader {
  TimeReader times{};
  bool decimalPoint = true;
  bool decimalComma = false;
  /// The types were guessed from the first rows, so a mismatch may be the guess's fault.
  bool typesInferred = false;
  /// What stands for null in a column that is no String.
  std::vector<std::string> nullMarkers{};
  /// One of them is a number, so no short cut may read numbers.
  bool hasNumericMarker = false;

  /// From a source's options.
  static ValueReader of(Options& options);

  /// Appends the value to a column of `out`, or null for blank text or a marker in a column that is no String. On a
  /// mismatch it appends nothing.
  bool append(Decoded& out, Column& column, std::string_view text, Mismatch& mismatch) const;
  std::optional<double> real(std::string_view text) const;
  bool isNullMarker(std::string_view text) const;
};

}  // namespace nostos
