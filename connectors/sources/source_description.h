// What a plan says about a source's rows, whatever carries them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nostos/catalogue.h"
#include "nostos/timing.h"

namespace nostos {

/// A source's outputs after that of its rows.
inline constexpr std::size_t kLatePort = 1;
inline constexpr std::size_t kMalformedPort = 2;

class Options;

/// How often a silent source that follows the clock moves on.
inline constexpr Duration kClockRound = 100 * kMillisecond;

struct SourceDescription {
  std::string name;
  Schema schema{};
  /// The columns that set the interval. A source without a start is a table.
  std::optional<std::size_t> startColumn{};
  std::optional<std::size_t> endColumn{};
  Duration unit = kMillisecond;

  Duration lateness = 0;
  bool strictlyIncreasing = false;
  /// Zero if any jump is believed.
  Duration maxJump = 0;
  /// The column of text that is put before the start's text, where date and time stand apart.
  std::optional<std::size_t> dateColumn{};
  /// How many of the last columns no decoder gives. They are a transport's metadata, `_file`, `_arrival`, and with
  /// `maxSkew` the start, which the plan does not see.
  std::size_t addedColumns = 0;
  bool hasFileColumn = false;
  std::optional<std::size_t> arrivalColumn{};
  /// Zero unless the rows' own times are judged by their arrival.
  Duration maxSkew = 0;
  std::optional<std::size_t> ownTimeColumn{};

  std::size_t decodedColumns() const { return schema.size() - addedColumns; }
  /// The column that the plan calls its time.
  std::optional<std::size_t> timeColumn() const { return ownTimeColumn ? ownTimeColumn : startColumn; }
  bool followsClock() const { return ownTimeColumn || (arrivalColumn && arrivalColumn == startColumn); }
  Timing timing() const {
    return {.lag = ownTimeColumn ? maxSkew : lateness - (strictlyIncreasing ? 1 : 0),
            .tick = followsClock() ? kClockRound : 0};
  }
  /// Rows, late rows and malformed records.
  std::vector<StreamInfo> ports() const;
};

/// The parameters that describeSource reads.
std::vector<ParameterSpec> sourceParameters();
SourceDescription describeSource(const Call& call);
/// `inferred` serves if the options have no schema. Each of `added` follows unless a real column has its name.
SourceDescription describeSource(Options& options, Schema inferred, const Schema& added = {});
/// Reads `maxSkew`, and checks that nothing else moves the time of a source that follows the clock.
void readClock(Options& options, bool isLive, SourceDescription& source);

}  // namespace nostos
