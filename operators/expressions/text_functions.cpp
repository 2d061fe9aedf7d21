// String functions. Text is UTF-8, and positions count characters from 0.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstring>

#include "operators/expressions/kernel.h"
#include "operators/expressions/syntax.h"
#include "operators/state/sortable_word.h"

namespace nostos {
namespace {

using View = std::string_view;

bool continuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

std::int64_t characterCount(View text) { return std::ssize(text) - std::ranges::count_if(text, continuesCharacter); }

std::size_t offsetOf(View text, std::int64_t character) {
  std::size_t offset = 0;
  for (; character > 0 && offset < text.size(); --character) offset += characterLength(text.substr(offset));
  return offset;
}

View withoutWhiteSpace(View text) {
  const absl::string_view inner = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {inner.data(), inner.size()};
}

std::optional<View> replaced(View text, View part, View replacement) {
  if (part.empty()) return text;
  std::string& out = scratchText();
  for (std::size_t at = 0; out.size() <= kLongestText && (at = findText(text, part)) != View::npos;) {
    out.append(text.substr(0, at)).append(replacement);
    text.remove_prefix(at + part.size());
  }
  return limitedText(out.append(text));
}

View splitPart(View text, View separator, std::int64_t index) {
  if (separator.empty() || index < 0) return index == 0 ? text : View();
  for (; index > 0; --index) {
    const std::size_t at = findText(text, separator);
    if (at == View::npos) return {};
    text.remove_prefix(at + separator.size());
  }
  return text.substr(0, findText(text, separator));
}

std::int64_t pieceCount(View text, View separator) {
  if (separator.empty()) return characterCount(text);
  std::int64_t count = 1;
  for (std::size_t at = 0; (at = findText(text, separator)) != View::npos; ++count)
    text.remove_prefix(at + separator.size());
  return count;
}

std::optional<View> padded(View text, std::int64_t length, View filling, bool atStart) {
  const std::int64_t missing = std::max<std::int64_t>(length, 0) - characterCount(text);
  if (missing <= 0) return text.substr(0, offsetOf(text, length));
  if (filling.empty()) return std::nullopt;
  std::string& out = scratchText();
  const std::int64_t each = std::max<std::int64_t>(characterCount(filling), 1);
  for (std::int64_t left = missing; left > 0 && out.size() <= kLongestText; left -= each)
    out += filling.substr(0, offsetOf(filling, left));
  return limitedText(out.insert(atStart ? out.size() : 0, text));
}

View withoutAtEnds(View text, View characters) {
  std::size_t begin = text.size();
  std::size_t end = text.size();
  for (std::size_t at = 0, length = 0; at < text.size(); at += length) {
    length = characterLength(text.substr(at));
    if (findText(characters, text.substr(at, length)) != View::npos) continue;
    begin = std::min(begin, at);
    end = at + length;
  }
  return text.substr(begin, end - begin);
}

View reversed(View text) {
  std::string& out = scratchText().append(text);
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = characterLength(text);
    text.copy(out.data() + text.size() - length, length);
  }
  return out;
}

/// Each half of a byte is a letter. A text ends in a character that is below them all, or for descending order above.
void writeSortKeys(KernelRun& run) {
  const Column& values = *run.arguments[0];
  for (std::size_t row = 0; row < run.rows; ++row) {
    const bool descending = run.arguments[1]->words[row] != 0;
    std::string& out = scratchText();
    const auto appendByte = [&](unsigned byte) {
      for (const unsigned half : {byte >> 4U & 15U, byte & 15U})
        out += static_cast<char>(descending ? 'p' - half : 'a' + half);
    };
    out += !values.isNull(row) ? '1' : run.arguments[2]->words[row] != 0 ? '0' : '2';
    if (!values.isNull(row) && values.type == Type::String) {
      for (const char byte : ArgumentReader<View>(run, 0)[row]) appendByte(static_cast<unsigned char>(byte));
      out += descending ? '~' : '.';
    } else if (!values.isNull(row)) {
      for (int shift = 56; shift >= 0; shift -= 8)
        appendByte(static_cast<unsigned>(sortableWord(values, row) >> shift));
    }
    run.result.words[row] = detail::wordFor(limitedText(out), run, row);
  }
}

void concatenateAll(KernelRun& run) {
  for (std::size_t row = 0; row < run.rows; ++row) {
    std::string& out = scratchText();
    for (std::size_t i = 0; i < run.arguments.size() && out.size() <= kLongestText; ++i) {
      out += ArgumentReader<View>(run, i)[row];
    }
    run.result.words[row] = detail::wordFor(limitedText(out), run, row);
  }
}

TypedKernel caseChange(void (*change)(std::string*)) {
  return kernelFor([change](View text) -> View {
    std::string& out = scratchText().append(text);
    change(&out);
    return out;
  });
}

}  // namespace

std::string& scratchText() {
  thread_local std::string text;
  text.clear();
  return text;
}

std::optional<View> limitedText(const std::string& text) {
  return text.size() <= kLongestText ? std::optional<View>(text) : std::nullopt;
}

std::optional<View> concatenated(View left, View right) {
  return limitedText(scratchText().append(left).append(right));
}

std::size_t findText(View text, View part) {
  // memmem takes linear time on any input, but first builds a table.
  constexpr std::size_t kShort = 16;
  if (part.size() == 1) return text.find(part[0]);
  if (part.size() <= kShort || text.empty()) return text.find(part);
  const void* found = memmem(text.data(), text.size(), part.data(), part.size());
  return found != nullptr ? static_cast<const char*>(found) - text.data() : View::npos;
}

std::size_t characterLength(View text) {
  std::size_t length = 1;
  while (length < text.size() && continuesCharacter(text[length])) ++length;
  return length;
}

void addTextFunctions(Catalogue& catalogue) {
  const auto add = [&](const char* signature, const char* help, const auto&... callables) {
    addFunction(catalogue, signature, help, std::vector{kernelFor(callables)...});
  };
  add("length(text)", "The number of characters.", [](View text) { return characterCount(text); });
  add("trim(text)", "The text without white space at either end.", [](View text) { return withoutWhiteSpace(text); });
  add("contains(text, part)", "Whether the part occurs in the text.",
      [](View text, View part) { return findText(text, part) != View::npos; });
  add("startsWith(text, part)", "Whether the text starts with the part.",
      [](View text, View part) { return text.starts_with(part); });
  add("endsWith(text, part)", "Whether the text ends with the part.",
      [](View text, View part) { return text.ends_with(part); });
  add("indexOf(text, part)", "The position of the part's first occurrence, from 0, or -1.", [](View text, View part) {
    const std::size_t at = findText(text, part);
    return at == View::npos ? -1 : characterCount(text.substr(0, at));
  });
  add(
      "substring(text, begin, end?)", "The characters from position begin, counted from 0, up to and without end.",
      [](View text, std::int64_t begin) { return text.substr(offsetOf(text, begin)); },
      [](View text, std::int64_t begin, std::int64_t end) {
        text = text.substr(0, offsetOf(text, end));
        return text.substr(offsetOf(text, begin));
      });
  add("replace(text, part, replacement)", "The text with every occurrence of the part replaced.", &replaced);
  add("splitPart(text, separator, index)", "The piece at that position, from 0, or the empty string.", &splitPart);
  addFunction(catalogue, "upper(text)", "The text with ASCII letters in upper case.",
              {caseChange(absl::AsciiStrToUpper)});
  addFunction(catalogue, "lower(text)", "The text with ASCII letters in lower case.",
              {caseChange(absl::AsciiStrToLower)});
  addFunction(catalogue, "concat(a, b, ...)", "The arguments as text, joined.", [](const FunctionCall& call) {
    call.expectArguments(1, kMostExpressionTerms);
    std::vector<ExpressionPtr> parts = call.arguments;
    for (ExpressionPtr& part : parts) part = convertExpression(part, Type::String, call.unit);
    return call.result({.run = concatenateAll}, Type::String, std::move(parts));
  });
  addAlias(catalogue, "strlen", "length");
  addAlias(catalogue, "strcontains", "contains");
}

void addSqlTextFunctions(Catalogue& catalogue) {
  const auto add = [&](const char* signature, const char* help, const auto&... callables) {
    addFunction(catalogue, signature, help, std::vector{kernelFor(callables)...});
  };
  add("split_part(text, separator, number)", "The piece with that number, from 1 or back from -1, or the empty string.",
      [](View text, View separator, std::int64_t number) -> View {
        const std::int64_t index = number < 0 ? pieceCount(text, separator) + number : number - 1;
        if (!separator.empty() || index < 0) return splitPart(text, separator, index);
        text.remove_prefix(offsetOf(text, index));
        return text.substr(0, offsetOf(text, 1));
      });
  add("countParts(text, separator)", "The number of pieces.", &pieceCount);
  add("left(text, count)", "That many characters from the start, or if negative all but so many.",
      [](View text, std::int64_t count) {
        return text.substr(0, offsetOf(text, count < 0 ? characterCount(text) + count : count));
      });
  add("right(text, count)", "That many characters from the end, or if negative all but so many.",
      [](View text, std::int64_t count) {
        return text.substr(offsetOf(text, count < 0 ? -std::max(count, -kMaxTime) : characterCount(text) - count));
      });
  add("lpad(text, length, filling)", "The text cut to that length, or filled up to it at the start.",
      [](View text, std::int64_t length, View filling) { return padded(text, length, filling, true); });
  add("rpad(text, length, filling)", "The text cut to that length, or filled up to it at the end.",
      [](View text, std::int64_t length, View filling) { return padded(text, length, filling, false); });
  add("trimChars(text, characters)", "The text without any of these characters at either end.", &withoutAtEnds);
  add("reverse(text)", "The characters in reverse order.", &reversed);
  add("repeat(text, count)", "The text that many times.", [](View text, std::int64_t count) {
    std::string& out = scratchText();
    for (; count > 0 && !text.empty() && out.size() <= kLongestText; --count) out += text;
    return limitedText(out);
  });
  add("ltrim(text)", "The text without spaces at its start.",
      [](View text) { return text.substr(std::min(text.find_first_not_of(' '), text.size())); });
  add("rtrim(text)", "The text without spaces at its end.",
      [](View text) { return text.substr(0, text.find_last_not_of(' ') + 1); });
  addFunction(catalogue, "sortKey(x, descending, nullsFirst)",
              "A text that sorts as x does, also when more is joined to it.", [](const FunctionCall& call) {
                call.expectArguments(3, 3);
                return call.result(
                    {.run = writeSortKeys, .readsNulls = true}, Type::String,
                    {call.arguments[0], call.argument(1, Type::Boolean), call.argument(2, Type::Boolean)});
              });
}

}  // namespace nostos
