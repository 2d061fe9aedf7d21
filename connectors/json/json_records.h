// JSON that is not one object a line: the elements of an array, or objects that are spread over lines.
#pragma once

#include <optional>
#include <string_view>

namespace nostos {

enum class JsonLayout : std::uint8_t { Lines, Array, Spread };

/// By the text's beginning. Nothing if more of it is needed to tell.
std::optional<JsonLayout> jsonLayoutOf(std::string_view head, bool last);

/// A record begins where the one before it ended, and so with the commas, brackets and spaces before its value.
struct JsonRecord {
  /// Where the value begins, or the size if none follows.
  std::size_t begin;
  /// After the value, or npos if the bytes end within it.
  std::size_t end;
};
JsonRecord jsonRecordAt(std::string_view bytes, std::size_t at);

}  // namespace nostos
