#include "plans/script/line_expander.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "nostos/text.h"
#include "plans/script/preprocessor.h"

namespace nostos {
namespace {

constexpr std::size_t kDeepestReference = 8;

}  // namespace

void LineExpander::expand(const FilePtr& file, std::size_t begin, std::size_t end, bool inDirective, Quoting& quoting,
                          Text& out) {
  const std::string_view text = std::string_view(file->text).substr(0, end);
  std::size_t at = begin;
  while (at < end) {
    // A directive's value has no quotes, so there the slashes of a URL start no comment.
    const bool mayComment = !quoting.inString() && (!inDirective || absl::ascii_isspace(text[at - 1]));
    if (quoting.comment || (mayComment && quoting.opensBlockComment(text.substr(at)))) {
      if (at > begin) out.append(text.substr(begin, at - begin), {file, begin});
      if (!out.str().ends_with(' ')) out.appendReplacement(" ", {file, at});
      if (!quoting.comment) quoting.comment = {file, std::exchange(at, at + 2)};
      const std::size_t close = text.find("*/", at);
      if (close != std::string_view::npos) quoting.comment.reset();
      begin = at = quoting.comment ? end : close + 2;
      continue;
    }
    if (mayComment && quoting.opensLineComment(text.substr(at))) break;
    if (!text.substr(at).starts_with("${")) {
      quoting.pass(text[at++]);
      continue;
    }
    const Place place{file, at};
    out.append(text.substr(begin, at - begin), {file, begin});
    const std::string reference = readReference(file, text, at, 0);
    std::string value = defines_.valueOf(reference, place);
    if (quoting.inString() && sameName(reference, kPlanDir)) value = quoting.escaped(value);
    spend(value.size(), place);
    for (const char character : value) quoting.pass(character);
    out.appendReplacement(value, place);
    begin = at;
  }
  out.append(text.substr(begin, at - begin), {file, begin});
}

std::string LineExpander::readReference(const FilePtr& file, std::string_view line, std::size_t& at,
                                        std::size_t depth) {
  const Place place{file, at};
  if (depth == kDeepestReference) throw PlanError(place, fmt::format("nested more than {} deep", kDeepestReference));
  std::string reference;
  for (at += 2; at < line.size() && line[at] != '}';) {
    if (line.substr(at).starts_with("${")) {
      const std::string part = defines_.valueOf(readReference(file, line, at, depth + 1), place);
      spend(part.size(), place);
      reference += part;
    } else if (const char character = line[at++]; character != ' ') {
      reference += character;
    }
  }
  if (at++ == line.size()) throw PlanError(place, "this '${' has no closing '}'");
  return reference;
}

void LineExpander::spend(std::size_t bytes, const Place& place) {
  spent_ += bytes;
  if (spent_ <= kLongestScript) return;
  throw PlanError(place, fmt::format("with its loops, includes and defines filled in, the script is longer than {} MiB",
                                     kLongestScript >> 20U));
}

}  // namespace nostos
