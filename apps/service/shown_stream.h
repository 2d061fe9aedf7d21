// Streams as people look at them: a tap reads the running plan's own rows, and never makes it wait.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nostos/inspection.h"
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

  struct Alert {
    struct Threshold {
      std::string column;
      double value;
      bool fires;
    };
    /// Of its node.
    std::string label;
    /// The stream of what it judges, whose first columns are the keys.
    std::string readings;
    std::size_t keys;
    std::vector<Threshold> thresholds;
    /// The columns that Engine::inspect gives.
    Schema states;
  };

  std::string name;
  Stream tapped;
  /// The positions in `tapped` of the columns that are shown, and what those make.
  std::vector<std::size_t> columns;
  StreamInfo info;
  bool isResult = false;
  std::optional<Fit> fit{};
  std::optional<Alert> alert{};
  /// Columns by which its summaries are split, besides the usual ones.
  std::vector<std::vector<std::size_t>> splits{};
  /// Set for the readings of an alert.
  std::optional<std::size_t> keysOfReadings{};
  /// An edit changed its columns, so the rows from before that are gone.
  bool isReshaped = false;
};

/// The stream, and also NAME.points for a regression of one column on another, or NAME.readings for an alert.
std::vector<ShownStream> shownStreamsOf(const Stream& stream, bool isResult);

/// Of its values.
std::size_t rowBytes(const Batch& batch, std::size_t row);
/// With what holding it costs beyond its rows, which is most of a small batch.
inline std::size_t heldBytes(const Batch& batch) { return batch.bytes() + 128 * (batch.columns.size() + 2); }

/// As a JSON value, which is null if it is unbounded.
std::string millisecondsText(Time time);
/// Members of a JSON object: "rows", their "starts" in milliseconds, and their "ends" if the stream knows them at once.
std::string rowMembers(const StreamInfo& stream, const std::vector<Batch>& batches);

}  // namespace nostos
