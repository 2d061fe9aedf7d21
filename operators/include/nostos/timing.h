// Which kind of unit an operator is to the latency estimate. Its catalogue entry sets this on the node that it builds.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "nostos/time.h"

namespace nostos {

/// The defaults describe a unit that gives a result for each row of any input, at once.
struct Timing {
  enum class Waits : std::uint8_t {
    Never,
    /// Until its own heartbeat reaches the row's start, as when it sorts.
    ForStart,
    /// Until the heartbeat has passed the result's start, since more rows of that instant would change the result.
    ForInstant,
    /// Until the row's end is known.
    ForEnd,
  };
  struct Port {
    /// The rows that must have come here before there is any result.
    std::int64_t least = 0;
    /// Whether a row here can be the one that completes a result.
    bool triggers = true;
  };

  Waits waits = Waits::Never;
  /// By input. Those past the end have the defaults.
  std::vector<Port> ports{};
  /// The rows that each result takes.
  std::int64_t rows = 1;
  /// How many further rows it takes until the end of an open result is known.
  std::int64_t rowsUntilEnd = 1;

  /// A result starts this long after the row that causes it.
  Duration deadline = 0;
  /// Its rows and its heartbeat are moved by this much.
  Duration shift = 0;
  /// Its heartbeat trails its input's by this much. It is -1 for a source that promises no second row of an instant.
  Duration lag = 0;
  /// Its starts and its heartbeat move in steps of this length.
  Duration step = 0;
  /// A result is the first input's rows of the past `recalls`, and those that follow for `lasts`.
  Duration recalls = 0;
  Duration lasts = 0;

  /// The silence after which a clock advances this source, or the one that is its input.
  Duration tick = 0;
  /// The silence after which a source stops holding back the others.
  Duration idle = 0;
  /// How many later rows a result looks at.
  std::int64_t rowsAhead = 0;
};

inline std::shared_ptr<const Timing> share(Timing timing) { return std::make_shared<const Timing>(std::move(timing)); }

}  // namespace nostos
