#include "plans/sql/shorthands.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <array>

#include "nostos/aggregate.h"
#include "nostos/function.h"
#include "operators/catalogue/names.h"
#include "plans/sql/sql_tokens.h"

namespace nostos::sql {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 21> kSynonyms{{
    {"ifnull", "coalesce"},
    {"if", "eif"},
    {"iif", "eif"},
    {"power", "pow"},
    {"ceiling", "ceil"},
    {"greatest", "max"},
    {"least", "min"},
    {"char_length", "length"},
    {"starts_with", "startsWith"},
    {"ends_with", "endsWith"},
    {"degrees", "toDegrees"},
    {"radians", "toRadians"},
    {"stddev_samp", "STDDEV"},
    {"var_samp", "VAR"},
    {"variance", "VAR"},
    {"covar_samp", "COV"},
    {"first_value", "FIRST"},
    {"last_value", "LAST"},
    {"substr", "substring"},
    {"percentile_cont", "percentile"},
    {"quantile_cont", "percentile"},
}};
constexpr std::array<std::string_view, 4> kRewritten{"nullif", "mod", "date_trunc", "percentile"};

/// In terms. Long text counts as many.
std::size_t sizeOf(const Syntax& syntax) {
  const auto* text = std::get_if<std::string>(&syntax.constant);
  std::size_t size = 1 + (syntax.name.size() + (text != nullptr ? text->size() : 0)) / sizeof(Syntax);
  for (const Syntax& part : syntax.arguments) size += sizeOf(part);
  return size;
}

void collectConjuncts(Syntax condition, std::vector<Syntax>& terms) {
  if (condition.kind != Syntax::Kind::Operator || condition.name != "and") return terms.push_back(std::move(condition));
  for (Syntax& side : condition.arguments) collectConjuncts(std::move(side), terms);
}

Syntax aggregate(const std::string& function, const Place& place, std::vector<Syntax> arguments) {
  return applied(Syntax::Kind::Aggregate, absl::AsciiStrToUpper(function), place, std::move(arguments));
}

bool isPercentile(const std::string& name) {
  int percent = 0;
  return name.starts_with('p') && absl::SimpleAtoi(name.substr(1), &percent) && percent <= 100;
}

Syntax percentile(const Place& place, std::vector<Syntax> arguments) {
  const Value& given = arguments[1].constant;
  double fraction = std::holds_alternative<double>(given) ? std::get<double>(given) : -1;
  if (const auto* whole = std::get_if<std::int64_t>(&given)) fraction = static_cast<double>(*whole);
  if (arguments[1].kind != Syntax::Kind::Constant || fraction < 0 || fraction > 1) {
    throw PlanError(arguments[1].place, "expected a number from 0 to 1, such as 0.99");
  }
  arguments.pop_back();
  return aggregate(fmt::format("P{:.12g}", fraction * 100), place, std::move(arguments));
}

/// SQL counts from 1 and gives a length, where PQL counts from 0 and gives an end.
Syntax substring(const Place& place, std::vector<Syntax> arguments, ScriptBuilder& builder) {
  arguments[1] = binary("-", place, std::move(arguments[1]), constantAt(place, 1));
  if (arguments.size() == 3)
    arguments[2] = binary("+", place, repeated(arguments[1], builder), std::move(arguments[2]));
  return applied(Syntax::Kind::Function, "substring", place, std::move(arguments));
}

Syntax rewritten(const std::string& name, const Place& place, std::vector<Syntax> arguments, ScriptBuilder& builder) {
  if (name == "percentile") return percentile(place, std::move(arguments));
  if (name == "mod") return binary("%", place, std::move(arguments[0]), std::move(arguments[1]));
  if (name == "date_trunc") return functionCall("startOf", place, std::move(arguments[1]), std::move(arguments[0]));
  Syntax isEqual = binary("=", place, repeated(arguments[0], builder), std::move(arguments[1]));
  return functionCall("eif", place, std::move(isEqual), constantAt(place, {}), std::move(arguments[0]));
}

[[noreturn]] void failUnknown(const Name& name, const Catalogue& catalogue) {
  const std::string key = lowerCase(name.text);
  if (key == "now") refuse(name.place, "now()", "results depend on the rows' own times, never on the clock");
  if (key == "tumble" || key == "hop") {
    refuse(name.place, absl::AsciiStrToUpper(key),
           "put a window after the stream's name, as in [RANGE 1 HOUR SLIDE 1 HOUR]");
  }
  std::vector<std::string> names(kRewritten.begin(), kRewritten.end());
  for (const auto& entry : catalogue.aggregates()) names.push_back(entry.first);
  for (const auto& entry : catalogue.functions()) names.push_back(entry.second->name);
  for (const auto& synonym : kSynonyms) names.emplace_back(synonym.first);
  throw PlanError(name.place, unknownName("function", name.text, names));
}

}  // namespace

Syntax prefixed(std::string name, const Place& place, Syntax operand) {
  std::vector<Syntax> operands;
  operands.push_back(std::move(operand));
  return applied(Syntax::Kind::Operator, std::move(name), place, std::move(operands));
}

Syntax joinedBy(const std::string& connective, std::span<Syntax> terms) {
  if (terms.size() == 1) return std::move(terms[0]);
  const std::size_t half = (terms.size() + 1) / 2;
  const Place place = terms[half].place;
  return binary(connective, place, joinedBy(connective, terms.first(half)), joinedBy(connective, terms.subspan(half)));
}

std::vector<Syntax> conjunctsOf(Syntax condition) {
  std::vector<Syntax> terms;
  collectConjuncts(std::move(condition), terms);
  return terms;
}

Syntax replaceParts(const Syntax& syntax, const std::function<std::optional<Syntax>(const Syntax&)>& replacement) {
  if (std::optional<Syntax> replaced = replacement(syntax)) return std::move(*replaced);
  std::vector<Syntax> parts;
  parts.reserve(syntax.arguments.size());
  for (const Syntax& part : syntax.arguments) parts.push_back(replaceParts(part, replacement));
  Syntax result = applied(syntax.kind, syntax.name, syntax.place, std::move(parts));
  result.constant = syntax.constant;
  result.title = syntax.title;
  return result;
}

bool sameSyntax(const Syntax& a, const Syntax& b) {
  return a.terms == b.terms && a.kind == b.kind && sameName(a.name, b.name) && a.constant == b.constant &&
         std::ranges::equal(a.arguments, b.arguments, sameSyntax);
}

Syntax repeated(const Syntax& syntax, ScriptBuilder& builder) {
  builder.countTerms(sizeOf(syntax), syntax.place);
  return syntax;
}

Syntax namedCall(const Name& name, std::vector<Syntax> arguments, ScriptBuilder& builder) {
  const Catalogue& catalogue = builder.catalogue();
  std::string key = lowerCase(name.text);
  // A function that the host program has added wins over a spelling of ours.
  const bool isListed = catalogue.functions().contains(key) || catalogue.aggregates().contains(key);
  const auto* synonym = std::ranges::find(kSynonyms, key, &std::pair<std::string_view, std::string_view>::first);
  if (!isListed && synonym != kSynonyms.end()) key = lowerCase(synonym->second);
  if (!isListed && std::ranges::count(kRewritten, key) > 0) {
    if (arguments.size() != 2) throw PlanError(name.place, fmt::format("{} takes two arguments", name.text));
    return rewritten(key, name.place, std::move(arguments), builder);
  }
  if (key == "substring" && arguments.size() > 1) return substring(name.place, std::move(arguments), builder);
  const auto function = catalogue.functions().find(key);
  const bool isFunction = function != catalogue.functions().end();
  // MIN and MAX are aggregates of one argument, and functions of several.
  if (isFunction ? isListed && catalogue.aggregates().contains(key) && arguments.size() == 1
                 : catalogue.aggregates().contains(key) || isPercentile(key)) {
    return aggregate(key, name.place, std::move(arguments));
  }
  if (!isFunction) failUnknown(name, catalogue);
  return applied(Syntax::Kind::Function, function->second->name, name.place, std::move(arguments));
}

}  // namespace nostos::sql
