#include "apps/nostos/text_table.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <cmath>

#include "nostos/text.h"

namespace nostos {

Cell valueText(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* time = std::get_if<Timestamp>(&value)) return isoTimeText(time->nanoseconds);
  if (const auto* real = std::get_if<double>(&value))
    return std::isnan(*real) ? "NaN" : fmt::format("{:.12g}", *real + 0.0);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  return std::nullopt;
}

std::string csvField(const Cell& cell) {
  if (!cell) return {};
  const bool isPlain = !cell->empty() && cell->find_first_of(",\"\r\n") == std::string::npos && cell->front() != ' ' &&
                       cell->back() != ' ';
  return isPlain ? *cell : '"' + absl::StrReplaceAll(*cell, {{"\"", "\"\""}}) + '"';
}

std::vector<std::string> alignedLines(const std::vector<TextRow>& rows) {
  std::vector<std::size_t> widths(rows.at(0).size());
  for (const TextRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::vector<std::string> lines;
  for (const TextRow& row : rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}", row[i], widths[i] + 2);
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

}  // namespace nostos
