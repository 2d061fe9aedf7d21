#include "operators/expressions/tokens.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <array>

#include "nostos/text.h"

namespace nostos {
namespace {

/// Text that was copied from a web page has these for spaces.
constexpr std::string_view kNoBreakSpace = "\u00A0";
constexpr std::array<std::string_view, 9> kLongSymbols{"::=", ":=", "==", "!=", "<>", "<=", ">=", "&&", "||"};

/// Zero if the backslash escapes nothing and stays, so that a regular expression's \d needs no doubling.
char escaped(char character) {
  switch (character) {
    case 't': return '\t';
    case 'n': return '\n';
    case 'r': return '\r';
    case '\\':
    case '\'':
    case '"': return character;
    default: return '\0';
  }
}

}  // namespace

bool isWordCharacter(char character) {
  return absl::ascii_isalnum(character) || character == '_' || !absl::ascii_isascii(character);
}

Tokens::Tokens(const Text& text, Language language)
    : text_(text), source_(text.str()), isSql_(language == Language::Sql), next_(scan(0)) {}

Token Tokens::scan(std::size_t from) const {
  std::size_t begin = from;
  while (begin < source_.size()) {
    if (source_.substr(begin).starts_with("//")) {
      begin = std::min(source_.find('\n', begin), source_.size());
    } else if (absl::ascii_isspace(source_[begin])) {
      ++begin;
    } else if (source_.substr(begin).starts_with(kNoBreakSpace)) {
      begin += kNoBreakSpace.size();
    } else {
      break;
    }
  }
  // What is missing at the end is missing right after the last token.
  if (begin == source_.size()) return {Token::Kind::End, from, from};
  const char first = source_[begin];
  // As in the stream name P0:4155.
  const bool goesOnWithName = begin > 1 && source_[begin - 1] == ':' && isWordCharacter(source_[begin - 2]);
  if (!goesOnWithName && (absl::ascii_isdigit(first) || (first == '.' && absl::ascii_isdigit(charAt(begin + 1))))) {
    return {Token::Kind::Number, begin, numberEnd(begin)};
  }
  if (first == '\'' || first == '"' || (isSql_ && first == '`')) return {Token::Kind::String, begin, stringEnd(begin)};
  std::size_t end = begin;
  for (const std::string_view quote : {"‘", "’", "“", "”"}) {
    if (!source_.substr(begin).starts_with(quote)) continue;
    throw PlanError(text_.placeAt(begin), fmt::format("{} is a typographic quote; write ' or \"", quote));
  }
  while (isWordCharacter(charAt(end)) && !source_.substr(end).starts_with(kNoBreakSpace)) ++end;
  if (end > begin) return {Token::Kind::Word, begin, end};
  for (const std::string_view symbol : kLongSymbols) {
    if (source_.substr(begin).starts_with(symbol)) return {Token::Kind::Symbol, begin, begin + symbol.size()};
  }
  return {Token::Kind::Symbol, begin, begin + 1};
}

std::size_t Tokens::numberEnd(std::size_t begin) const {
  const auto digitsEnd = [&](std::size_t offset) {
    while (absl::ascii_isdigit(charAt(offset))) ++offset;
    return offset;
  };
  std::size_t end = digitsEnd(begin);
  if (charAt(end) == '.') end = digitsEnd(end + 1);
  if (absl::ascii_tolower(charAt(end)) != 'e') return end;
  const std::size_t exponent = end + (charAt(end + 1) == '-' || charAt(end + 1) == '+' ? 2 : 1);
  return absl::ascii_isdigit(charAt(exponent)) ? digitsEnd(exponent) : end;
}

std::size_t Tokens::stringEnd(std::size_t begin) const {
  const char quote = source_[begin];
  for (std::size_t offset = begin + 1; offset < source_.size(); ++offset) {
    if (source_[offset] == quote && charAt(offset + 1) != quote) return offset + 1;
    if (source_[offset] == quote || (!isSql_ && source_[offset] == '\\')) ++offset;
  }
  throw PlanError(text_.placeAt(begin), "this string has no closing quote");
}

Text Tokens::unquoted(const Token& token) const {
  Text content;
  std::size_t copied = token.begin + 1;
  for (std::size_t offset = copied; offset < token.end - 1; ++offset) {
    const bool isDoubledQuote = source_[offset] == source_[token.begin];
    if (!isDoubledQuote && (isSql_ || source_[offset] != '\\')) continue;
    // `$\{` writes the two characters that would otherwise begin a defined name.
    const bool guardsBrace = source_[offset - 1] == '$' && source_[offset + 1] == '{';
    if (const char meant = guardsBrace || isDoubledQuote ? source_[offset + 1] : escaped(source_[offset + 1]);
        meant != '\0') {
      content.append(text_, copied, offset);
      content.appendReplacement({&meant, 1}, text_.placeAt(offset));
      copied = offset + 2;
    }
    ++offset;
  }
  content.append(text_, copied, token.end - 1);
  return content;
}

bool Tokens::at(std::string_view wanted) const { return sameName(spelling(next_), wanted); }

bool Tokens::followedBy(std::string_view wanted) const { return sameName(spelling(afterNext()), wanted); }

Token Tokens::take() {
  takenUntil_ = next_.end;
  return std::exchange(next_, scan(next_.end));
}

bool Tokens::accept(std::string_view wanted) {
  if (!at(wanted)) return false;
  take();
  return true;
}

void Tokens::expect(std::string_view wanted) {
  if (!accept(wanted)) failExpecting(fmt::format("'{}'", wanted));
}

std::string Tokens::takeWord(std::string_view what) {
  if (!at(Token::Kind::Word)) failExpecting(what);
  return std::string(spelling(take()));
}

std::string_view Tokens::takeBracketed(char closing) {
  const std::size_t end = source_.find(closing, next_.end);
  if (end == std::string_view::npos) throw PlanError(place(), fmt::format("this bracket has no closing '{}'", closing));
  const std::string_view inside = between(next_.end, end);
  next_.end = end + 1;
  take();
  return inside;
}

void Tokens::failExpecting(std::string_view what) const {
  constexpr std::size_t kLongestShown = 40;
  const std::string shown(spelling(next_).substr(0, kLongestShown));
  const std::string found = at(Token::Kind::End)      ? "nothing more"
                            : at(Token::Kind::String) ? "a string"
                                                      : "'" + absl::Utf8SafeCHexEscape(shown) + "'";
  throw PlanError(place(), fmt::format("expected {}, found {}", what, found));
}

Tokens::Nesting::Nesting(Tokens& tokens) : depth_(tokens.depth_) {
  if (depth_ == kDeepestNesting) {
    throw PlanError(tokens.place(), fmt::format("nested more than {} deep", kDeepestNesting));
  }
  ++depth_;
}

}  // namespace nostos
