#include "apps/common/run_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"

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

/// In the largest unit that overstates it by less than a tenth.
std::string latenessText(Duration needed) {
  for (const auto& [unit, symbol] : {std::pair{kDay, "d"},
                                     {kHour, "h"},
                                     {kMinute, "min"},
                                     {kSecond, "s"},
                                     {kMillisecond, "ms"},
                                     {kMicrosecond, "us"}}) {
    if (needed % unit == 0 || needed / unit >= 10) return fmt::format("{}{}", (needed - 1) / unit + 1, symbol);
  }
  return fmt::format("{}ns", needed);
}

std::string lateAdvice(const NodeStatistics& node) {
  const auto late = static_cast<double>(node.source.late + node.late);
  const auto all = static_cast<double>(node.role == NodeStatistics::Role::Source ? node.source.rows + node.source.late
                                                                                 : node.rowsIn);
  const std::string dropped = fmt::format("dropped ({:.3g}%)", 100 * late / std::max(all, 1.0));
  if (node.details.neededLateness == 0)
    return dropped + "; 'lateness' puts rows in order that are only a little behind";
  return fmt::format("{}; lateness='{}' would have been enough{}", dropped, latenessText(node.details.neededLateness),
                     node.source.bytesTotal > 0 ? ", and sort=true takes a file in any order" : "");
}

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
    if (!node.details.timeReading.empty() && node.details.firstStart != kBeginning) {
      text += fmt::format("{}: the time is {}, from {} to {}\n", node.name, node.details.timeReading,
                          isoTimeText(node.details.firstStart), isoTimeText(node.details.lastStart));
    }
    note(node.source.late + node.late, "late row", lateAdvice(node));
    note(node.details.nullMarkers, "value", "such as NA read as null; 'nullValues' sets which");
    note(node.source.malformed, "malformed record", "dropped; port 2 of the source gives the reasons");
    note(node.failedValues, "value", "became null through an overflow, a remainder by zero or a failed conversion");
    note(node.undelivered, "row", node.problem.empty() ? "not delivered" : "not delivered: " + node.problem);
    note(node.details.skewed, "row", "timed by arrival, for a clock that is missing or off by more than 'maxSkew'");
    note(node.details.held, "row", "still held back for order, which only a --state-dir keeps for the next run");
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
