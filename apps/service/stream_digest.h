// What a page gets of a stream that has run to its end: its rows, or else a sample and exact summaries.
#pragma once

#include "apps/service/row_sample.h"
#include "apps/service/summaries.h"

namespace nostos {

class StreamDigest {
 public:
  explicit StreamDigest(const ShownStream& shown);

  void append(const Batch& batch);
  /// A JSON object.
  std::string text() const;

 private:
  RowSample sample_;
  Summaries summaries_;
};

using StreamDigests = std::vector<std::shared_ptr<StreamDigest>>;

/// Taps the plan's results and alerts, what its sinks read, and the streams in `wanted`, each of which is also split
/// by the columns named there.
StreamDigests tapDigests(PreparedQuery& plan, const std::multimap<std::string, std::string>& wanted = {});
/// A JSON array.
std::string digestsText(const StreamDigests& digests);

}  // namespace nostos
