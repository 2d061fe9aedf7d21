// Times in a spelling that a plan describes.
#pragma once

#include <optional>
#include <string>

#include "nostos/call.h"
#include "operators/text/time_text.h"

namespace nostos {

class DateFormat {
 public:
  /// Takes a Java pattern such as `dd/MM/yyyy HH:mm`, as Odysseus does, or one of strptime's with `%`.
  explicit DateFormat(const Literal& pattern);

  const std::string& pattern() const { return pattern_; }
  std::optional<WallTime> parse(std::string_view text) const;

 private:
  std::string pattern_;
  std::string conversions_;
  bool hasOffset_;
};

}  // namespace nostos
