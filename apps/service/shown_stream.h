// Streams as people look at them: a tap reads the running plan's own rows, and never makes it wait.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nostos/query.h"

namespace nostos {

struct ShownStream {
  /// What a regression was fitted to.
  struct Fit {
    std::string points;
    std::string x;
    std::string y;
    std::vector<std::string> groups;
    bool operator==(const Fit&) const = default;
  };

  std::string name;
  Stream tapped;
  /// The positions in `tapped` of the columns that are shown, and what those make.
  std::vector<std::size_t> columns;
  StreamInfo info;
  bool isResult = false;
  std::optional<Fit> fit{};
};

/// The stream, and for a regression of one column on another also its points, as NAME.points.
std::vector<ShownStream> shownStreamsOf(const Stream& stream, bool isResult);

/// Members of a JSON object: "rows", their "starts" in milliseconds, and their "ends" if the stream knows them at once.
std::string rowMembers(const StreamInfo& stream, const std::vector<Batch>& batches);

}  // namespace nostos
