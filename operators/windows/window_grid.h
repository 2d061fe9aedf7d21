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
  WindowGrid(Duration size, Duration slide) : size_(size), slide_(slide) {}
  /// Tumbling windows of whole days that begin at midnight in a time zone.
  WindowGrid(Duration size, absl::TimeZone zone) : size_(size), slide_(size), zone_(zone) {}

  /// The first window that ends after `time`. It starts later than `time` if that lies in a gap.
  Window firstEndingAfter(Time time) const;
  bool overlaps() const { return size_ > slide_; }

  bool operator==(const WindowGrid&) const = default;

 private:
  Duration size_;
  Duration slide_;
  std::optional<absl::TimeZone> zone_;
};

}  // namespace nostos
