#include "operators/expressions/syntax_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "nostos/text.h"
#include "operators/catalogue/durations.h"

namespace nostos {
namespace {

std::string constantSpelling(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
  if (const auto* text = std::get_if<std::string>(&value)) {
    return '"' + absl::StrReplaceAll(*text, {{"\\", "\\\\"}, {"\"", "\\\""}}) + '"';
  }
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr) return "null";
  if (std::isinf(*real)) return *real > 0 ? "1e999" : "-1e999";
  const std::string digits = fmt::format("{}", *real);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string nameSpelling(const std::string& name) {
  constexpr std::array<std::string_view, 6> kKeywords{"and", "or", "not", "null", "true", "false"};
  const std::vector<std::string> parts = absl::StrSplit(name, '.');
  const auto isWord = [&](const std::string& part) {
    return !part.empty() && !absl::ascii_isdigit(part[0]) && std::ranges::all_of(part, isWordCharacter) &&
           std::ranges::count(kKeywords, lowerCase(part)) == 0;
  };
  return std::ranges::all_of(parts, isWord) ? name : "{" + name + "}";
}

class SyntaxPrinter {
 public:
  /// With a unit it prints the short form.
  explicit SyntaxPrinter(std::optional<Duration> unit) : unit_(unit) {}

  /// Brackets an operator that binds less tightly than `lowest`.
  void write(const Syntax& syntax, int lowest) {
    if (syntax.kind == Syntax::Kind::Constant) {
      text += constantSpelling(syntax.constant);
    } else if (syntax.kind == Syntax::Kind::Name) {
      text += nameSpelling(syntax.name);
    } else if (syntax.kind == Syntax::Kind::Interval) {
      const Duration length = std::get<std::int64_t>(syntax.constant);
      const bool isCount = unit_ && length % *unit_ == 0;
      text += isCount ? std::to_string(length / *unit_) : fmt::format("duration(\"{}\")", durationText(length));
    } else if (syntax.kind == Syntax::Kind::Operator && syntax.name != kDiffers) {
      writeOperator(syntax.name, syntax.arguments, lowest);
    } else if (syntax.kind == Syntax::Kind::Operator && unit_) {
      writeOperator("!=", syntax.arguments, lowest);
    } else {
      text += syntax.name + "(";
      for (const Syntax& argument : syntax.arguments) {
        if (&argument != syntax.arguments.data()) text += ", ";
        write(argument, 0);
      }
      text += ')';
    }
  }

  std::string text;

 private:
  static constexpr int kSign = 100;

  void writeOperator(const std::string& name, const std::vector<Syntax>& operands, int lowest) {
    const bool isPrefix = operands.size() == 1;
    const int precedence = !isPrefix ? precedenceOf(name) : name == "not" ? precedenceOf("and") + 1 : kSign;
    const bool groupsRight = isPrefix || name == "^";
    if (precedence < lowest) text += '(';
    if (!isPrefix) write(operands[0], precedence + (groupsRight ? 1 : 0));
    text += fmt::format("{}{}{}", isPrefix ? "" : " ", absl::AsciiStrToUpper(name), precedence == kSign ? "" : " ");
    write(operands.back(), precedence + (groupsRight || name == "and" ? 0 : 1));
    if (precedence < lowest) text += ')';
  }

  std::optional<Duration> unit_;
};

}  // namespace

std::string syntaxText(const Syntax& syntax) {
  SyntaxPrinter printer(std::nullopt);
  printer.write(syntax, 0);
  return std::move(printer.text);
}

Literal shownApartFromNames(Literal expression, const Schema& schema) {
  const auto hasThatName = [&](const Field& field) { return sameName(field.name, expression.asString()); };
  while (expression.syntax->kind != Syntax::Kind::Name && std::ranges::any_of(schema, hasThatName)) {
    expression.text.appendReplacement(" ", expression.place);
  }
  return expression;
}

Literal literalOf(Syntax syntax, Duration unit) {
  SyntaxPrinter printer(unit);
  printer.write(syntax, 0);
  Literal literal{.place = syntax.place};
  const Syntax* first = &syntax;
  while (first->kind == Syntax::Kind::Operator && first->arguments.size() == 2) first = first->arguments.data();
  literal.text.appendReplacement(printer.text, first->place);
  literal.syntax = std::make_shared<const Syntax>(std::move(syntax));
  return literal;
}

}  // namespace nostos
