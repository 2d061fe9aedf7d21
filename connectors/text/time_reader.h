// Reads a source's times: numbers in its unit, or text in its format and time zone.
#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>

#include "connectors/text/date_format.h"
#include "nostos/column.h"

namespace nostos {

class Options;

/// What a value should have been, and the option that may help.
struct Mismatch {
  std::string expected;
  std::string hint{};
};

class TimeReader {
 public:
  TimeReader() = default;
  explicit TimeReader(Options& options);

  /// Each fills in `mismatch` when it returns nothing.
  std::optional<Time> fromText(std::string_view text, Mismatch& mismatch) const;
  std::optional<Time> fromCount(std::int64_t count, Mismatch& mismatch) const;
  std::optional<Time> fromReal(double count, Mismatch& mismatch) const;

  Duration unit() const { return unit_; }
  bool hasDateFormat() const { return format_.has_value(); }

  /// With `repeatedTime='inOrder'`, moves a start in the hour that a clock repeats to its second pass if the first
  /// would lie before the earlier rows by more than `tolerance`. `latest` is the greatest start before these.
  void resolveRepeatedHour(Column& starts, Time latest, Duration tolerance) const;

 private:
  enum class Repeated : std::uint8_t { Fail, Earlier, Later, InOrder };

  std::optional<Time> fromWallTime(const WallTime& wall, Mismatch& mismatch) const;

  Duration unit_ = kMillisecond;
  std::optional<DateFormat> format_;
  std::optional<absl::TimeZone> zone_;
  Repeated repeated_ = Repeated::Fail;
};

}  // namespace nostos
