// The windows that a `slide` cuts time into.
#pragma once

#include <absl/time/time.h>

#include <optional>

#include "nostos/time.h"

namespace nostos {

struct Window {
  Time start;
  Time end;
};

class WindowGrid {
 public:
  /// Each window ends at `offset` after a multiple of `slide`.
  WindowGrid(Duration size, Duration slide, Duration offset = 0) : size_(size), slide_(slide), offset_(offset) {}
  /// Tumbling windows on the clocks of a time zone: of `months` if that is not zero, and otherwise of `size`. Months
  /// count from the one that is `firstMonth` after January 1970.
  WindowGrid(Duration size, std::int64_t months, Duration offset, absl::TimeZone zone, std::int64_t firstMonth = 0)
      : size_(size), slide_(size), offset_(offset), months_(months), firstMonth_(firstMonth), zone_(zone) {}

  /// The first window that ends after `time`. It starts later than `time` if that lies in a gap.
  Window firstEndingAfter(Time time) const;
  bool overlaps() const { return size_ > slide_; }
  Duration offset() const { return offset_; }

  bool operator==(const WindowGrid&) const = default;

 private:
  Window onClocks(Time time) const;

  Duration size_;
  Duration slide_;
  Duration offset_;
  std::int64_t months_ = 0;
  std::int64_t firstMonth_ = 0;
  std::optional<absl::TimeZone> zone_;
};

}  // namespace nostos
