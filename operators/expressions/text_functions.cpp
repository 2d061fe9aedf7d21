// String functions. Text is UTF-8, and positions count characters from 0.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstring>

#include "operators/expressions/kernel.h"
#include "operators/expressions/syntax.h"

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

/// memmem takes linear time on any input, which string_view::find does not.
std::size_t search(View text, View part) {
  if (part.empty()) return 0;
  const void* found = text.empty() ? nullptr : memmem(text.data(), text.size(), part.data(), part.size());
  return found != nullptr ? static_cast<const char*>(found) - text.data() : View::npos;
}

View trimmed(View text) {
  const absl::string_view inner = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {inner.data(), inner.size()};
}

std::optional<View> replaced(View text, View part, View replacement) {
  if (part.empty()) return text;
  std::string& out = scratchText();
  for (std::size_t at = 0; out.size() <= kLongestText && (at = search(text, part)) != View::npos;) {
    out.append(text.substr(0, at)).append(replacement);
    text.remove_prefix(at + part.size());
  }
  return limitedText(out.append(text));
}

View splitPart(View text, View separator, std::int64_t index) {
  if (separator.empty() || index < 0) return index == 0 ? text : View();
  for (; index > 0; --index) {
    const std::size_t at = search(text, separator);
    if (at == View::npos) return {};
    text.remove_prefix(at + separator.size());
  }
  return text.substr(0, search(text, separator));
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
  add("trim(text)", "The text without white space at either end.", [](View text) { return trimmed(text); });
  add("contains(text, part)", "Whether the part occurs in the text.",
      [](View text, View part) { return search(text, part) != View::npos; });
  add("startsWith(text, part)", "Whether the text starts with the part.",
      [](View text, View part) { return text.starts_with(part); });
  add("endsWith(text, part)", "Whether the text ends with the part.",
      [](View text, View part) { return text.ends_with(part); });
  add("indexOf(text, part)", "The position of the part's first occurrence, from 0, or -1.", [](View text, View part) {
    const std::size_t at = search(text, part);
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

}  // namespace nostos
