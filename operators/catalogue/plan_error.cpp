#include "nostos/plan_error.h"

#include <fmt/format.h>

#include <algorithm>

namespace nostos {
namespace {

bool startsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

std::string_view textBefore(const Place& place) { return std::string_view(place.file->text).substr(0, place.offset); }

std::string_view lineBefore(const Place& place) {
  const std::string_view before = textBefore(place);
  return before.substr(before.rfind('\n') + 1);
}

std::string describe(const Place& place, const std::string& cause) {
  if (!place.file) return cause;
  constexpr std::size_t kContext = 100;
  std::string_view left = lineBefore(place);
  std::string_view right = std::string_view(place.file->text).substr(textBefore(place).size());
  right = right.substr(0, right.find_first_of("\r\n"));
  const bool cutLeft = left.size() > kContext;
  const bool cutRight = right.size() > kContext;
  if (cutLeft) left.remove_prefix(left.size() - kContext);
  while (!left.empty() && !startsCharacter(left[0])) left.remove_prefix(1);
  std::size_t shown = std::min(right.size(), kContext);
  while (shown > 0 && shown < right.size() && !startsCharacter(right[shown])) --shown;
  std::string indent = cutLeft ? "   " : "";
  for (const char byte : left) {
    if (startsCharacter(byte)) indent += byte == '\t' ? '\t' : ' ';
  }
  return fmt::format("{}: {}\n  {}{}{}{}\n  {}^", place.toString(), cause, cutLeft ? "..." : "", left,
                     right.substr(0, shown), cutRight ? "..." : "", indent);
}

}  // namespace

std::size_t Place::line() const { return file ? std::ranges::count(textBefore(*this), '\n') + 1 : 0; }

std::size_t Place::column() const { return file ? std::ranges::count_if(lineBefore(*this), startsCharacter) + 1 : 0; }

std::string Place::toString() const { return file ? fmt::format("{}:{}:{}", file->path, line(), column()) : ""; }

std::vector<Text::Piece>::const_iterator Text::pieceAt(std::size_t offset) const {
  return std::ranges::upper_bound(pieces_, offset, {}, &Piece::offset) - 1;
}

Place Text::placeAt(std::size_t offset) const {
  if (pieces_.empty()) return {};
  const Piece& piece = *pieceAt(offset);
  return {piece.place.file, piece.place.offset + (piece.verbatim ? offset - piece.offset : 0)};
}

Text Text::slice(std::size_t begin, std::size_t end) const {
  Text part;
  part.append(*this, begin, end);
  return part;
}

void Text::append(std::string_view text, Place start) {
  const Place expected = placeAt(text_.size());
  const bool continues =
      !pieces_.empty() && pieces_.back().verbatim && expected.file == start.file && expected.offset == start.offset;
  if (!continues) pieces_.push_back({text_.size(), std::move(start), true});
  text_ += text;
}

void Text::appendReplacement(std::string_view text, Place place) {
  pieces_.push_back({text_.size(), std::move(place), false});
  text_ += text;
}

void Text::append(const Text& other, std::size_t begin, std::size_t end) {
  if (other.pieces_.empty()) return;
  auto piece = other.pieceAt(begin);
  do {
    const std::size_t until = piece + 1 == other.pieces_.end() ? end : std::min(end, piece[1].offset);
    const std::string_view part = std::string_view(other.text_).substr(begin, until - begin);
    if (piece->verbatim) {
      append(part, other.placeAt(begin));
    } else {
      appendReplacement(part, piece->place);
    }
    begin = until;
    ++piece;
  } while (begin < end);
}

PlanError::PlanError(Place place, const std::string& cause)
    : Error(describe(place, cause)), place_(std::move(place)), cause_(cause) {}

}  // namespace nostos
