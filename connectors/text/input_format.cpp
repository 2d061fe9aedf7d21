#include "connectors/text/input_format.h"

#include <fmt/format.h>

#include "connectors/input_limits.h"
#include "operators/text/printable.h"

namespace nostos {

std::string_view padded(Buffer<char>& bytes) {
  bytes.reserve(bytes.size() + kPadding);
  std::memset(bytes.end(), 0, kPadding);
  return {bytes.data(), bytes.size()};
}

Decoded::Decoded(const DecodeSettings& decodeSettings) : settings(&decodeSettings) {
  columns.reserve(settings->schema.size());
  for (const Field& field : settings->schema) columns.emplace_back(field.type);
}

void Decoded::reject(std::string_view text, std::string reason) {
  constexpr std::size_t kMostTextKept = 1000;
  malformed.push_back({.rowsBefore = rows, .position = lines});
  if (!settings->describesMalformed && !lostTrack && malformed.size() > 1) return;
  malformed.back().text =
      isUtf8(text) && text.size() <= kMostTextKept ? std::string(text) : excerpt(text, kMostTextKept);
  malformed.back().reason = std::move(reason);
}

void Decoded::rejectPartRow(std::string_view text, std::string reason) {
  for (Column& column : columns) {
    if (column.size() > rows) column.truncate(rows);
  }
  reject(text, std::move(reason));
}

void Decoded::abandon(std::string_view text, std::string reason) {
  lostTrack = true;
  reject(text, std::move(reason));
}

void Decoded::clear() {
  for (Column& column : columns) column.truncate(0);
  malformed.clear();
  rows = lines = 0;
  lostTrack = false;
}

std::size_t findLineBreak(std::string_view bytes, std::size_t from) {
  // In steps, so that a file with only one of the two kinds is not searched to its end for the other on every line.
  constexpr std::size_t kStep = 512;
  for (; from < bytes.size(); from += kStep) {
    const std::string_view step = bytes.substr(from, kStep);
    const std::size_t feed = step.find('\n');
    const std::size_t found = std::min(feed, step.substr(0, feed).find('\r'));
    if (found != std::string_view::npos) return from + found;
  }
  return bytes.size();
}

std::size_t Decoder::wholeRecords(std::string_view bytes) const {
  std::size_t length = withoutHalfLineBreak(bytes, false).size();
  while (length > 0 && bytes[length - 1] != '\n' && bytes[length - 1] != '\r') --length;
  return length;
}

std::size_t Decoder::guessBoundary(std::string_view bytes) const {
  const std::size_t found = findLineBreak(bytes, 0);
  return found == bytes.size() ? std::string_view::npos : found + lineBreakAt(bytes, found);
}

std::optional<Opening> openText(std::string_view head, bool last) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  if (head.starts_with(kMark)) return Opening{.bytes = kMark.size()};
  if (!last && (kMark.starts_with(head) || head == "\xff" || head == "\xfe")) return std::nullopt;
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    return Opening{.problem = "this is not UTF-8 text; set encoding, probably to 'UTF-16'"};
  }
  return Opening{};
}

std::string valueProblem(std::string_view column, std::string_view expected, std::string_view text,
                         std::string_view hint) {
  return fmt::format("column '{}': expected {}, found '{}'{}{}", excerpt(column), expected, excerpt(text),
                     hint.empty() ? "" : "; ", hint);
}

std::string missingTimeProblem(std::string_view column) {
  return fmt::format("column '{}': expected the row's time, found nothing", excerpt(column));
}

std::string overlongProblem() {
  return fmt::format("the record is longer than the limit of {} MiB", kMaxRecordBytes >> 20);
}

}  // namespace nostos
