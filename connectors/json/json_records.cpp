#include "connectors/json/json_records.h"

#include <algorithm>

namespace nostos {

std::optional<JsonLayout> jsonLayoutOf(std::string_view head, bool last) {
  const std::optional<JsonLayout> undecided = last ? std::optional(JsonLayout::Lines) : std::nullopt;
  const std::size_t first = head.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return undecided;
  if (head[first] != '[' && head[first] != '{') return JsonLayout::Lines;
  const std::size_t second = head.find_first_not_of(head[first] == '[' ? " \t\r\n" : " \t", first + 1);
  if (second == std::string_view::npos) return undecided;
  if (head[first] == '[') return head[second] == '{' || head[second] == ']' ? JsonLayout::Array : JsonLayout::Lines;
  return head[second] == '\n' || head[second] == '\r' ? JsonLayout::Spread : JsonLayout::Lines;
}

JsonRecord jsonRecordAt(std::string_view bytes, std::size_t at) {
  const std::size_t begin = std::min(bytes.find_first_not_of(" \t\r\n,[]", at), bytes.size());
  std::size_t depth = 0;
  for (at = begin; at < bytes.size(); ++at) {
    const char character = bytes[at];
    if (character == '"') {
      for (++at; at < bytes.size() && bytes[at] != '"';) at += bytes[at] == '\\' ? 2 : 1;
    } else if (character == '{') {
      ++depth;
    } else if (character == '}' && depth > 0) {
      if (--depth == 0) return {begin, at + 1};
    } else if (depth == 0 && (character == ',' || character == ']' || character == '\n')) {
      return {begin, at};
    }
  }
  return {begin, std::string_view::npos};
}

}  // namespace nostos
