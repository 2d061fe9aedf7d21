#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "nostos/call.h"
#include "nostos/text.h"
#include "operators/catalogue/durations.h"

namespace nostos {

const std::string& Literal::asString() const {
  if (kind == Kind::List || kind == Kind::Map) fail("expected a single value, not a list");
  return text.str();
}

const std::string& Literal::asName() const {
  means("name");
  return asString();
}

void Literal::means(std::string canonical) const {
  if (meaning) *meaning = std::move(canonical);
}

bool Literal::asBoolean() const {
  const bool value = sameName(asString(), "true");
  if (!value && !sameName(asString(), "false")) fail(fmt::format("expected true or false, not {}", toString()));
  means(value ? "true" : "false");
  return value;
}

std::int64_t Literal::asInteger() const {
  std::int64_t value = 0;
  if (!absl::SimpleAtoi(asString(), &value)) fail(fmt::format("expected a whole number, not {}", toString()));
  means(fmt::format("{}", value));
  return value;
}

double Literal::asNumber() const {
  double value = 0;
  if (!absl::SimpleAtod(asString(), &value)) fail(fmt::format("expected a number, not {}", toString()));
  means(fmt::format("{}", value));
  return value;
}

Duration Literal::asDuration(Duration unit) const {
  const bool isPair = kind == Kind::List && items.size() == 2;
  if (isPair) {
    const std::optional<Duration> named = timeUnitNamed(items[1].asString());
    if (!named) items[1].fail(unknownName("time unit", items[1].asString(), timeUnitNames()));
    unit = *named;
  }
  const std::optional<Duration> duration = parseDuration(isPair ? items[0].asString() : text.str(), unit);
  if (!duration) {
    fail(fmt::format("expected a duration such as [5, 'SECONDS'], in whole nanoseconds and under 285 years, not {}",
                     toString()));
  }
  means(*duration == 0 ? "0" : fmt::format("{}ns", *duration));
  return *duration;
}

std::size_t Literal::asChoice(const std::vector<std::string>& choices) const {
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (!sameName(asString(), choices[i])) continue;
    means(lowerCase(choices[i]));
    return i;
  }
  fail(unknownName("value", asString(), choices));
}

std::vector<Literal> Literal::asList() const {
  return kind == Kind::List || kind == Kind::Map ? items : std::vector<Literal>{*this};
}

std::string Literal::toString() const {
  if (kind == Kind::Number || kind == Kind::Boolean) return text.str();
  if (kind == Kind::String) {
    return "'" +
           absl::StrReplaceAll(
               text.str(),
               {{"\\", "\\\\"}, {"'", "\\'"}, {"\t", "\\t"}, {"\n", "\\n"}, {"\r", "\\r"}, {"${", "$\\{"}}) +
           "'";
  }
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const Literal& item : items) parts.push_back(item.toString());
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

void Literal::fail(const std::string& cause) const { throw PlanError(place, cause); }

}  // namespace nostos
