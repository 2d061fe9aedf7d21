#include "plans/script/defines.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "nostos/evaluator.h"
#include "nostos/text.h"
#include "operators/expressions/typing.h"

namespace nostos {
namespace {

Value typedValue(const std::string& text) {
  if (std::int64_t whole = 0; absl::SimpleAtoi(text, &whole)) return whole;
  if (double real = 0; absl::SimpleAtod(text, &real)) return real;
  if (sameName(text, "true") || sameName(text, "false")) return sameName(text, "true");
  return text;
}

}  // namespace

Defines::Defines(const std::map<std::string, std::string>& overrides) {
  for (const auto& [name, value] : overrides) {
    overrides_[lowerCase(name)] = value;
    exchange(name, value);
  }
}

void Defines::define(const std::string& name, std::string value) {
  if (const auto found = overrides_.find(lowerCase(name)); found != overrides_.end()) value = found->second;
  exchange(name, std::move(value));
}

std::optional<std::string> Defines::exchange(const std::string& name, std::optional<std::string> value) {
  auto old = entries_.extract(lowerCase(name));
  if (value) entries_[lowerCase(name)] = {name, std::move(*value)};
  return old ? std::optional(std::move(old.mapped().value)) : std::nullopt;
}

bool Defines::has(std::string_view name) const { return entries_.contains(lowerCase(name)); }

const std::string& Defines::find(std::string_view name, const Place& place) const {
  if (const auto found = entries_.find(lowerCase(name)); found != entries_.end()) return found->second.value;
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& entry : entries_) names.push_back(entry.second.name);
  throw PlanError(place, unknownName("define", name, names) + " (a name gets its value from #DEFINE or -D NAME=VALUE)");
}

std::string Defines::valueOf(std::string_view reference, const Place& place) const {
  const std::size_t sign = reference.find_last_of("+-");
  std::int64_t step = 0;
  if (has(reference) || sign == std::string_view::npos ||
      !absl::SimpleAtoi(std::string(reference.substr(sign)), &step)) {
    return find(reference, place);
  }
  std::int64_t value = 0;
  if (!absl::SimpleAtoi(find(reference.substr(0, sign), place), &value) ||
      __builtin_add_overflow(value, step, &value)) {
    throw PlanError(place, fmt::format("'{}' is not a whole number", reference));
  }
  return std::to_string(value);
}

Value Defines::evaluate(const Text& expression, const Catalogue& catalogue) const {
  const auto resolve = [&](const Syntax& syntax) -> ExpressionPtr {
    if (syntax.kind != Syntax::Kind::Name) return nullptr;
    constexpr std::size_t kLongestValue = 4096;
    const std::string& value = find(syntax.name, syntax.place);
    if (value.size() > kLongestValue) {
      throw PlanError(syntax.place, fmt::format("a directive cannot compute with more than {} bytes", kLongestValue));
    }
    return literalExpression(typedValue(value));
  };
  Evaluator evaluator(typeExpression(parseExpression(expression), {catalogue, kMillisecond, resolve}));
  return evaluator.evaluate({}, 1).value(0);
}

}  // namespace nostos
