// Tables that are reloaded. Such a source gives all rows of each version with the instant from which it holds as their
// start, and one row at that instant on a port of its own. Whoever reads the table hears that port too, and so learns
// of a version of which a filter has left nothing.
#pragma once

#include "nostos/call.h"

namespace nostos {

/// The `form` of a source that reloads, and of a table that waits for more rows for ever.
inline constexpr std::string_view kReloadedTable = "reloaded table";
inline constexpr std::string_view kFollowedTable = "followed table";
inline constexpr std::size_t kVersionPort = 3;

/// The ports that announce the versions of this stream. None unless it comes from a reloaded table.
std::vector<Stream> versionsOf(const Stream& stream);

/// `bound` itself, unless the call reads a reloaded table.
PlanNode overVersions(const Call& call, PlanNode bound);

/// In place of a join of a stream with a reloaded table, which is the input `table`. Throws PlanError for other calls.
PlanNode asLookUp(const Call& call, const PlanNode& bound, std::size_t table);

/// Passes rows on as those of one version.
class VersionOutput final : public Output {
 public:
  VersionOutput(Output& output, Time start) : output_(output), start_(start) {}

  void emit(Batch batch, std::size_t port) override;
  void close(Time /*token*/, Time /*end*/) override {}
  void countFailures(std::size_t values) override { output_.countFailures(values); }
  void countLate(std::size_t rows) override { output_.countLate(rows); }
  void checkMemory(std::size_t bytes) override { output_.checkMemory(bytes); }
  std::size_t batchRows() const override { return output_.batchRows(); }
  std::int64_t now() const override { return output_.now(); }

 private:
  Output& output_;
  Time start_;
};

}  // namespace nostos
