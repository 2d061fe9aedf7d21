#include "nostos/text.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>

namespace nostos {
namespace {

/// The C1 controls, and the marks that reverse the direction of the text after them.
bool isWideControl(std::string_view character) {
  return (character >= "\u0080" && character <= "\u009f") ||
         (character.starts_with("\xe2\x80") && character.back() >= '\xaa' && character.back() <= '\xae') ||
         (character.starts_with("\xe2\x81") && character.back() >= '\xa6' && character.back() <= '\xa9');
}

}  // namespace

bool isUtf8(std::string_view text) {
  constexpr std::size_t kWorthACall = 64;
  if (text.size() >= kWorthACall) return simdjson::validate_utf8(text.data(), text.size());
  unsigned char all = 0;
  for (const char byte : text) all |= static_cast<unsigned char>(byte);
  return all < 0x80 || simdjson::validate_utf8(text.data(), text.size());
}

void appendPrintable(std::string& out, std::string_view text) {
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    std::string_view character = text.substr(0, std::max(1, std::countl_one(lead)));
    if (lead == '\t' || lead == '\n' || lead == '\r') {
      out += lead == '\t' ? "\\t" : lead == '\n' ? "\\n" : "\\r";
    } else if (lead < ' ' || lead == 0x7f || !isUtf8(character) || isWideControl(character)) {
      character = text.substr(0, 1);
      out += fmt::format("\\x{:02x}", lead);
    } else {
      out += character;
    }
    text.remove_prefix(character.size());
  }
}

std::string excerpt(std::string_view text, std::size_t most) {
  const auto continues = [&](std::size_t at) { return at < text.size() && (text[at] & 0xc0) == 0x80; };
  for (int i = 0; i < 3 && continues(most); ++i) ++most;
  std::string shown;
  appendPrintable(shown, text.substr(0, most));
  return text.size() > most ? shown + "..." : shown;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

}  // namespace nostos
