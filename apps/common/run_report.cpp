#include "apps/common/run_report.h"

#include <fmt/format.h>

#include <algorithm>

namespace nostos {
namespace {

struct Totals {
  explicit Totals(const RunFigures& figures) {
    for (const NodeStatistics& node : figures) {
      rowsIn += node.source.rows;
      late += node.source.late + node.late;
      malformed += node.source.malformed;
      bytesRead += node.source.bytesRead;
      bytesTotal += node.source.bytesTotal;
      sizeKnown = sizeKnown && (node.role != NodeStatistics::Role::Source || node.source.bytesTotal > 0);
      if (node.role == NodeStatistics::Role::Sink) rowsOut += node.rowsIn - node.undelivered;
    }
  }

  std::string rate(double seconds) const {
    return countText(static_cast<std::uint64_t>(static_cast<double>(rowsIn) / std::max(seconds, 1e-6))) + " rows/s";
  }

  std::uint64_t rowsIn = 0;
  std::uint64_t rowsOut = 0;
  std::uint64_t late = 0;
  std::uint64_t malformed = 0;
  std::uint64_t bytesRead = 0;
  std::uint64_t bytesTotal = 0;
  bool sizeKnown = true;
};

}  // namespace

std::string countText(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string progressLine(const RunFigures& figures, double seconds) {
  constexpr std::size_t kBarWidth = 24;
  const Totals totals(figures);
  std::string bar;
  if (totals.sizeKnown && totals.bytesTotal > 0) {
    const double done = std::min(1.0, static_cast<double>(totals.bytesRead) / static_cast<double>(totals.bytesTotal));
    bar = fmt::format("[{:<{}}] {:3.0f}%  ", std::string(static_cast<std::size_t>(done * kBarWidth), '#'), kBarWidth,
                      100 * done);
  }
  return fmt::format("{}{} rows  {}", bar, countText(totals.rowsIn), totals.rate(seconds));
}

std::string summaryText(const RunResult& run) {
  const auto& [figures, seconds, stopped] = run;
  std::string text;
  for (const NodeStatistics& node : figures) {
    const auto note = [&](std::uint64_t count, const char* noun, const std::string& what) {
      if (count > 0)
        text += fmt::format("{}: {} {}{} {}\n", node.name, countText(count), noun, count == 1 ? "" : "s", what);
    };
    note(node.source.late + node.late, "late row",
         "dropped; 'lateness' puts rows in order that are only a little behind");
    note(node.source.malformed, "malformed record", "dropped; port 2 of the source gives the reasons");
    note(node.failedValues, "value", "became null through an overflow, a remainder by zero or a failed conversion");
    note(node.undelivered, "row", node.problem.empty() ? "not delivered" : "not delivered: " + node.problem);
    note(node.details.lost, "message", "lost");
    note(node.details.ignored, "message", "ignored for being empty, a repeat or of another topic");
    note(node.source.empty, "row", "dropped for ending no later than starting");
  }
  const Totals totals(figures);
  return text + fmt::format("{}: {} rows in, {} out, {} late, {} malformed, in {:.2f} s ({})\n",
                            stopped ? "Stopped" : "Done", countText(totals.rowsIn), countText(totals.rowsOut),
                            countText(totals.late), countText(totals.malformed), seconds, totals.rate(seconds));
}

}  // namespace nostos
