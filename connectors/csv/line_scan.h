// Finds the lines and fields of delimited text with vector instructions, chosen when the program runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace nostos {

/// Room for the places of some records. Each has a row of `stride()` numbers: where it begins, where each of its first
/// `fields` fields ends, how many fields it has in all, and where it ends.
struct RecordTable {
  std::uint32_t* cells;
  std::size_t fields;
  std::size_t capacity;
  std::size_t size = 0;
  /// Whether a field may stand in quotes.
  bool hasQuotes = false;

  std::size_t stride() const { return fields + 3; }
  std::uint32_t* row(std::size_t record) const { return cells + record * stride(); }
  std::uint32_t fieldCount(std::size_t record) const { return row(record)[fields + 1]; }
  std::uint32_t end(std::size_t record) const { return row(record)[fields + 2]; }
};

/// Adds the lines from `from` on to the table, and returns where the next one begins. It stops when the table is full,
/// and before a line that begins at `stop` or later or has no line break. Of quotes it takes only the plain case: they
/// enclose a whole field on one line, and are doubled within it. The bytes must be padded.
std::size_t scanLines(std::string_view bytes, std::size_t from, std::size_t stop, char delimiter, RecordTable& table);

}  // namespace nostos
