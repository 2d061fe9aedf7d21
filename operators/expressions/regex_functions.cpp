// Functions that match text against a pattern. RE2 takes linear time on any input.
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "operators/expressions/kernel.h"

namespace nostos {
namespace {

using View = std::string_view;

re2::StringPiece piece(View text) { return {text.data(), text.size()}; }

std::string likeAsRegex(View pattern) {
  std::string regex = "(?s)";
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' || pattern[i] == '_') {
      regex += pattern[i] == '%' ? ".*" : ".";
      continue;
    }
    if (pattern[i] == '\\' && i + 1 < pattern.size()) ++i;
    regex += RE2::QuoteMeta(piece(pattern.substr(i, 1)));
  }
  return regex;
}

class Regex : public RE2 {
 public:
  Regex(View text, bool isLike) : RE2(isLike ? likeAsRegex(text) : std::string(text), RE2::Quiet) {}

  /// Works out what every match begins with, which pays if there are many texts.
  void findPrefix() {
    constexpr int kLongest = 32;
    std::string most;
    // These depend on the character before the match.
    const bool looksBack = pattern().find("\\b") != std::string::npos || pattern().find("\\B") != std::string::npos;
    if (looksBack || !PossibleMatchRange(&prefix_, &most, kLongest)) return prefix_.clear();
    prefix_.erase(std::ranges::mismatch(prefix_, most).in1, prefix_.end());
  }

  /// A match at a known place takes RE2 one pass, and a search for one three.
  bool search(View text, re2::StringPiece* groups, int count) const {
    std::size_t from = 0;
    if (!prefix_.empty()) {
      from = findText(text, prefix_);
      if (from == View::npos) return false;
      if (Match(piece(text), from, text.size(), ANCHOR_START, groups, count)) return true;
    }
    return Match(piece(text), from, text.size(), UNANCHORED, groups, count);
  }

 private:
  std::string prefix_;
};

/// The second argument of a call. A constant is compiled with the plan; one from a column whenever it changes.
class Pattern {
 public:
  Pattern(const FunctionCall& call, bool isLike) : isLike_(isLike) {
    const std::optional<std::string> text = call.constantText(1);
    if (!text) return;
    constant_ = std::make_shared<Regex>(*text, isLike);
    if (!constant_->ok()) call.fail(1, "bad regular expression: " + constant_->error());
    constant_->findPrefix();
  }

  /// Calls `use` with the compiled pattern, and gives nothing if it is malformed.
  template <class Result, class Use>
  std::optional<Result> with(View text, const Use& use) const {
    const Regex& regex = constant_ ? *constant_ : compiled(text);
    return regex.ok() ? std::optional<Result>(use(regex)) : std::nullopt;
  }

 private:
  const Regex& compiled(View text) const {
    thread_local std::array<std::pair<std::string, std::shared_ptr<Regex>>, 2> latest;
    auto& [latestText, regex] = latest[isLike_ ? 1 : 0];
    if (!regex || latestText != text) regex = std::make_shared<Regex>(latestText = text, isLike_);
    return *regex;
  }

  bool isLike_;
  std::shared_ptr<Regex> constant_;
};

/// Whether the text is these pieces with anything between them.
bool fitsPieces(View text, const std::vector<std::string>& pieces) {
  if (pieces.size() == 1) return text == pieces[0];
  if (!text.starts_with(pieces[0])) return false;
  text.remove_prefix(pieces[0].size());
  for (const std::string& part : std::span(pieces).subspan(1, pieces.size() - 2)) {
    const std::size_t at = findText(text, part);
    if (at == View::npos) return false;
    text.remove_prefix(at + part.size());
  }
  return text.ends_with(pieces.back());
}

ExpressionPtr bindMatch(const FunctionCall& call, bool isLike, RE2::Anchor anchor) {
  call.expectArguments(2, 2);
  if (const auto like = isLike ? call.constantText(1) : std::nullopt;
      like && like->find_first_of("_\\") == std::string::npos) {
    const std::vector<std::string> pieces = absl::StrSplit(*like, '%');
    return call.result(kernelFor([pieces](View text, View /*pattern*/) { return fitsPieces(text, pieces); }));
  }
  return call.result(kernelFor([pattern = Pattern(call, isLike), anchor](View text, View patternText) {
    return pattern.with<bool>(patternText, [&](const Regex& regex) {
      return anchor == RE2::UNANCHORED ? regex.search(text, nullptr, 0) : RE2::FullMatch(piece(text), regex);
    });
  }));
}

View extracted(const Regex& regex, View text) {
  std::array<re2::StringPiece, 2> groups;
  const int last = regex.NumberOfCapturingGroups() > 0 ? 1 : 0;
  if (!regex.search(text, groups.data(), last + 1)) return {};
  return {groups[last].data(), groups[last].size()};
}

/// RE2::GlobalReplace cannot stop at a limit on the result's length.
std::optional<View> rewritten(const Regex& regex, View text, View rewrite, bool everyMatch = true) {
  std::array<re2::StringPiece, 10> groups;
  const int count = RE2::MaxSubmatch(piece(rewrite)) + 1;
  if (count > regex.NumberOfCapturingGroups() + 1) return std::nullopt;
  std::string& out = scratchText();
  if (text.empty()) text = "";
  std::size_t copied = 0;
  for (std::size_t from = 0; from <= text.size() && out.size() <= kLongestText;) {
    if (!regex.Match(piece(text), from, text.size(), RE2::UNANCHORED, groups.data(), count)) break;
    const std::size_t begin = groups[0].data() - text.data();
    out += text.substr(copied, begin - copied);
    if (!regex.Rewrite(&out, piece(rewrite), groups.data(), count)) return std::nullopt;
    copied = begin + groups[0].size();
    if (!everyMatch) break;
    from = groups[0].empty() ? copied + characterLength(text.substr(copied)) : copied;
  }
  return limitedText(out += text.substr(copied));
}

ExpressionPtr bindGroup(FunctionCall call) {
  call.expectArguments(2, 3);
  if (call.arguments.size() == 2) call.arguments.push_back(constantExpression(std::int64_t{0}, Type::Long));
  return call.result(kernelFor([pattern = Pattern(call, false)](View text, View patternText, std::int64_t group) {
    return pattern.with<View>(patternText, [&](const Regex& regex) -> std::optional<View> {
      std::array<re2::StringPiece, 10> groups;
      if (group < 0 || group >= std::ssize(groups)) return std::nullopt;
      if (!regex.search(text, groups.data(), static_cast<int>(group) + 1)) return View();
      return View(groups[group].data(), groups[group].size());
    });
  }));
}

ExpressionPtr bindReplaceFirst(FunctionCall call) {
  call.expectArguments(3, 4);
  const bool everyMatch = call.arguments.size() == 4 && constantArgument(call, 3).asChoice({"g"}) == 0;
  if (!everyMatch) call.arguments.push_back(constantExpression("", Type::String));
  return call.result(kernelFor(
      [pattern = Pattern(call, false), everyMatch](View text, View regexText, View rewrite, View /*options*/) {
        return pattern.with<View>(regexText,
                                  [&](const Regex& regex) { return rewritten(regex, text, rewrite, everyMatch); });
      }));
}

}  // namespace

void addRegexFunctions(Catalogue& catalogue) {
  addFunction(catalogue, "regexp_extract(text, regex, group?)",
              "That group of the first match, from 1 to 9, or all of it. Empty if nothing matches.", bindGroup);
  addFunction(catalogue, "regexp_replace(text, regex, replacement, 'g'?)",
              "As regexReplace, but without 'g' only for the first match.", bindReplaceFirst);
  addFunction(catalogue, "like(text, pattern)",
              "Whether the text fits a pattern in which % is any text and _ any character. Also text LIKE pattern.",
              [](const FunctionCall& call) { return bindMatch(call, true, RE2::ANCHOR_BOTH); });
  addFunction(catalogue, "matches(text, regex)", "Whether the whole text fits a regular expression in RE2 syntax.",
              [](const FunctionCall& call) { return bindMatch(call, false, RE2::ANCHOR_BOTH); });
  addFunction(catalogue, "regexContains(text, regex)", "Whether a part of the text fits the regular expression.",
              [](const FunctionCall& call) { return bindMatch(call, false, RE2::UNANCHORED); });
  addFunction(catalogue, "regexExtract(text, regex)",
              "The first match's first group, or all of it if it has no group. Empty if nothing matches.",
              [](const FunctionCall& call) {
                call.expectArguments(2, 2);
                return call.result(kernelFor([pattern = Pattern(call, false)](View text, View patternText) {
                  return pattern.with<View>(patternText, [&](const Regex& regex) { return extracted(regex, text); });
                }));
              });
  addFunction(catalogue, "regexReplace(text, regex, replacement)",
              "The text with every match replaced. \\1 to \\9 stand for its groups.", [](const FunctionCall& call) {
                call.expectArguments(3, 3);
                return call.result(kernelFor([pattern = Pattern(call, false)](View text, View regexText, View rewrite) {
                  return pattern.with<View>(regexText,
                                            [&](const Regex& regex) { return rewritten(regex, text, rewrite); });
                }));
              });
}

}  // namespace nostos
