// Gathers rows that a source has decoded itself, and sends them down the plan.
#pragma once

#include "connectors/sources/replay.h"

namespace nostos {

class RowSender {
 public:
  RowSender(RecordSource& source, const SourceSettings& settings, const Interruption& interruption);

  /// `from` may lack the column `_file`, which then gets `file`.
  void addRows(const std::vector<Column>& from, std::size_t begin, std::size_t end, std::string_view file);
  void addMalformed(MalformedRecord record, const std::string& file, bool namesFile);
  /// How many more rows it takes. None after a record that ends the input.
  std::size_t room() const;
  /// `passed` runs just before the rows leave. False once the run has stopped.
  bool submit(Feed& feed, std::function<void()> passed);

  /// The greatest start that may be sent now, which only a replay limits.
  Time dueUntil() const { return due_; }
  /// False once the run has stopped.
  bool waitUntilDue(Time start, Feed& feed);

 private:
  RecordSource& source_;
  Decoded rows_;
  std::size_t textBytes_ = 0;
  /// That of the first malformed record.
  std::string file_;
  std::optional<Pacer> pacer_;
  Time due_ = kInfinity;
};

}  // namespace nostos
