// What a plan says about a source's rows, whatever carries them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nostos/catalogue.h"
#include "nostos/timing.h"

namespace nostos {

class Options;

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
  /// The last column is `_file`, which no decoder gives.
  bool hasFileColumn = false;

  Timing timing() const { return {.lag = lateness - (strictlyIncreasing ? 1 : 0)}; }
  /// Rows, late rows and malformed records.
  std::vector<StreamInfo> ports() const;
};

/// The parameters that describeSource reads.
std::vector<ParameterSpec> sourceParameters();
SourceDescription describeSource(const Call& call);
/// `inferred` serves if the options have no schema.
SourceDescription describeSource(Options& options, Schema inferred);

}  // namespace nostos
