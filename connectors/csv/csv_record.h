// Splits one record of delimited text a byte at a time, with quoting as in RFC 4180.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nostos {

/// Delimiters that stand for any run of spaces and tabs, and for a tab or a run of two or more.
inline constexpr char kSpaces = '\xfe';
inline constexpr char kAligned = '\xff';
inline bool isRunOfSpaces(char delimiter) { return delimiter == kSpaces || delimiter == kAligned; }

struct CsvRecord {
  enum class State : std::uint8_t {
    Whole,
    /// More input may complete it.
    Incomplete,
    /// A quote is never closed, or text follows a closing one. The record is then just its first line.
    BadQuote,
  };

  /// Splits the record that begins at `from`. `last` says that the input ends with these bytes.
  State split(std::string_view bytes, std::size_t from, char delimiter, bool last);
  /// The same for padded bytes, and much faster for most records. It may leave out the fields after `wanted`.
  State splitPadded(std::string_view bytes, std::size_t from, char delimiter, bool last, std::size_t wanted);

  /// Each as written, with its quotes.
  std::vector<std::string_view> fields;
  /// Before and after its line break.
  std::size_t end = 0;
  std::size_t next = 0;
  std::size_t lines = 1;

 private:
  std::vector<std::uint32_t> cells_;
};

bool isQuoted(std::string_view field);
/// A field's value. `scratch` holds it if doubled quotes had to be undone.
std::string_view unquoted(std::string_view field, std::string& scratch);
/// Whether some fields, or a whole record, hold nothing but blanks and empty quotes.
bool isBlank(std::string_view fields, char delimiter);

}  // namespace nostos
