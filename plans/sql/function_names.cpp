#include "plans/sql/function_names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "nostos/aggregate.h"
#include "nostos/function.h"
#include "nostos/text.h"
#include "plans/sql/columns.h"
#include "plans/sql/sql_tokens.h"

namespace nostos::sql {
namespace {

constexpr auto kSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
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
    {"max_by", "ARG_MAX"},
    {"argmax", "ARG_MAX"},
    {"min_by", "ARG_MIN"},
    {"argmin", "ARG_MIN"},
    {"mean", "AVG"},
    {"any_value", "FIRST"},
    {"arbitrary", "FIRST"},
    {"approx_count_distinct", "COUNT_DISTINCT"},
    {"approx_quantile", "percentile"},
    {"quantile", "QUANTILE_DISC"},
    {"percentile_disc", "QUANTILE_DISC"},
    {"logical_or", "bool_or"},
    {"logical_and", "bool_and"},
    {"every", "bool_and"},
    {"countif", "count_if"},
    {"listagg", "string_agg"},
    {"group_concat", "string_agg"},
    {"datediff", "date_diff"},
    {"datesub", "date_sub"},
    {"datepart", "date_part"},
    {"datetrunc", "date_trunc"},
    {"try_strptime", "strptime"},
    {"regexp_matches", "regexContains"},
    {"regexp_like", "regexContains"},
    {"regexp_full_match", "matches"},
    {"instr", "strpos"},
    {"len", "length"},
    {"character_length", "length"},
    {"lcase", "lower"},
    {"ucase", "upper"},
    {"prefix", "startsWith"},
    {"suffix", "endsWith"},
    {"isodow", "weekday"},
    {"weekofyear", "week"},
});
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
  return aggregateCall(fmt::format("P{:.12g}", fraction * 100), place, std::move(arguments));
}

/// SQL counts from 1 and gives a length, where PQL counts from 0 and gives an end.
Syntax substring(const Place& place, std::vector<Syntax> arguments, ScriptBuilder& builder) {
  arguments[1] = binary("-", place, std::move(arguments[1]), constantAt(place, 1));
  if (arguments.size() == 3)
    arguments[2] = binary("+", place, repeated(arguments[1], builder), std::move(arguments[2]));
  return applied(Syntax::Kind::Function, "substring", place, std::move(arguments));
}

/// One use of a name that stands for an expression.
struct Use {
  const Place& place;
  std::vector<Syntax> arguments;
  ScriptBuilder& builder;

  /// A copy of an argument.
  Syntax operator[](std::size_t index) const { return repeated(arguments[index], builder); }
  Syntax value(Value constant) const { return constantAt(place, std::move(constant)); }
  Syntax apply(const char* name, Syntax left, Syntax right) const {
    return binary(name, place, std::move(left), std::move(right));
  }
  template <class... Parts>
  Syntax call(std::string_view name, Parts... parts) const {
    return functionCall(name, place, std::move(parts)...);
  }
  Syntax aggregate(const char* name, std::vector<Syntax> parts) const {
    return aggregateCall(name, place, std::move(parts));
  }

  /// From a sample's variance or covariance to a population's. `counted` is null in the rows that are skipped.
  Syntax ofPopulation(Syntax ofSample, const Syntax& counted) const {
    const Syntax count = aggregate("COUNT", {counted});
    return call("eif", apply("=", count, value(1)), value(0.0),
                apply("/", apply("*", std::move(ofSample), apply("-", count, value(1))), count));
  }
};

/// Each text gets the separator before it, which is then cut off the first.
Syntax joinedTexts(Use& use) {
  if (use.arguments.size() == 1) use.arguments.push_back(use.value(","));
  if (use.arguments[1].kind != Syntax::Kind::Constant)
    throw PlanError(use.arguments[1].place, "the separator must be a constant");
  return use.call("substring", use.aggregate("CONCAT_SORTED", {use.call("concat", use[1], use[0]), use.value("")}),
                  use.call("length", use[1]));
}

Syntax pieceFromZero(Use& use) {
  Syntax exists = use.apply("and", use.apply(">=", use[2], use.value(0)),
                            use.apply("<", use[2], use.call("countParts", use[0], use[1])));
  return use.call("eif", std::move(exists), use.call("splitPart", use[0], use[1], use[2]), use.value({}));
}

Literal constantWord(const Syntax& syntax) {
  const auto* text = std::get_if<std::string>(&syntax.constant);
  if (text == nullptr) throw PlanError(syntax.place, "expected a part of a time, such as 'hour'");
  return textLiteral(*text, syntax.place);
}

Syntax truncatedTime(Use& use) {
  const auto* part = std::get_if<std::string>(&use.arguments[0].constant);
  const bool isBucket = part != nullptr && (sameName(*part, "quarter") || sameName(*part, "millisecond") ||
                                            sameName(*part, "microsecond"));
  return isBucket ? use.call("timeBucket", use[1], use.value("1 " + *part))
                  : use.call("startOf", std::move(use.arguments[1]), use[0]);
}

Syntax textOrNothing(const Use& use, Syntax value) {
  return use.call("coalesce", use.call("concat", std::move(value)), use.value(""));
}

Syntax joinedBySeparator(Use& use) {
  std::vector<Syntax> parts;
  for (std::size_t i = 1; i < use.arguments.size(); ++i)
    parts.push_back(textOrNothing(use, use.call("concat", use[0], use[i])));
  return use.call("substring", applied(Syntax::Kind::Function, "concat", use.place, std::move(parts)),
                  use.call("length", use[0]));
}

template <Duration Unit>
Syntax multipleOf(Use& use) {
  return use.apply("*", intervalAt(use.place, Unit), std::move(use.arguments[0]));
}

/// A null stands for the first value that is not null, and so changes nothing.
Syntax extremeOfKnown(const char* function, const Use& use) {
  const Syntax known = applied(Syntax::Kind::Function, "coalesce", use.place, use.arguments);
  std::vector<Syntax> parts;
  parts.reserve(use.arguments.size());
  for (const Syntax& each : use.arguments) parts.push_back(use.call("coalesce", each, repeated(known, use.builder)));
  return applied(Syntax::Kind::Function, function, use.place, std::move(parts));
}

Syntax edgeEvenIfNull(const char* function, const Use& use) {
  return use.call("eif", use.aggregate(function, {use.call("isNull", use[0])}), use.value({}),
                  use.aggregate(function, {use[0]}));
}

Syntax substringFromEitherEnd(Use& use) {
  use.arguments[1] = use.call("eif", use.apply("<", use[1], use.value(0)),
                              use.apply("+", use.apply("+", use.call("length", use[0]), use[1]), use.value(1)), use[1]);
  return substring(use.place, std::move(use.arguments), use.builder);
}

Syntax dayFromSunday(Use& use) {
  return partOfTime(textLiteral("dow", use.place), std::move(use.arguments[0]), use.place);
}

struct Rewriting {
  std::string_view name;
  std::size_t fewest;
  std::size_t most;
  Syntax (*rewrite)(Use&);

  Syntax of(Use use) const { return rewrite(use); }
};

constexpr auto kRewritings = std::to_array<Rewriting>({
    {"nullif", 2, 2,
     [](Use& use) {
       Syntax isEqual = use.apply("=", use[0], std::move(use.arguments[1]));
       return use.call("eif", std::move(isEqual), use.value({}), std::move(use.arguments[0]));
     }},
    {"mod", 2, 2, [](Use& use) { return use.apply("%", std::move(use.arguments[0]), std::move(use.arguments[1])); }},
    {"date_trunc", 2, 2, truncatedTime},
    {"percentile", 2, 2, [](Use& use) { return percentile(use.place, std::move(use.arguments)); }},
    {"time_bucket", 2, 5, [](Use& use) { return timeBucketCall(use.place, std::move(use.arguments)); }},
    {"date_part", 2, 2, [](Use& use) { return partOfTime(constantWord(use[0]), use[1], use.place); }},
    {"quarter", 1, 1, [](Use& use) { return partOfTime(textLiteral("quarter", use.place), use[0], use.place); }},
    {"date_add", 2, 2, [](Use& use) { return operation("+", use.place, use[0], use[1]); }},
    {"strpos", 2, 2, [](Use& use) { return use.apply("+", use.call("indexOf", use[0], use[1]), use.value(1)); }},
    {"split_index", 3, 3, pieceFromZero},
    {"concat_ws", 2, 100, joinedBySeparator},
    {"isinf", 1, 1,
     [](Use& use) { return use.apply("=", use.call("abs", use[0]), use.apply("/", use.value(1), use.value(0))); }},
    {"dayname", 1, 1, [](Use& use) { return use.call("formatTime", use[0], use.value("%A")); }},
    {"monthname", 1, 1, [](Use& use) { return use.call("formatTime", use[0], use.value("%B")); }},
    {"last_day", 1, 1,
     [](Use& use) {
       return use.apply("-", use.call("addMonths", use.call("startOf", use[0], use.value("month")), use.value(1)),
                        intervalAt(use.place, kDay));
     }},
    {"to_days", 1, 1, multipleOf<kDay>},
    {"to_hours", 1, 1, multipleOf<kHour>},
    {"to_minutes", 1, 1, multipleOf<kMinute>},
    {"to_seconds", 1, 1, multipleOf<kSecond>},
    {"to_milliseconds", 1, 1, multipleOf<kMillisecond>},
    {"to_microseconds", 1, 1, multipleOf<kMicrosecond>},
    {"bool_or", 1, 1, [](Use& use) { return use.aggregate("MAX", {use.call("toBoolean", use[0])}); }},
    {"bool_and", 1, 1, [](Use& use) { return use.aggregate("MIN", {use.call("toBoolean", use[0])}); }},
    {"count_if", 1, 1,
     [](Use& use) { return use.aggregate("SUM", {use.call("toLong", use.call("toBoolean", use[0]))}); }},
    {"string_agg", 1, 2, joinedTexts},
    {"var_pop", 1, 1, [](Use& use) { return use.ofPopulation(use.aggregate("VAR", {use[0]}), use[0]); }},
    {"stddev_pop", 1, 1,
     [](Use& use) { return use.call("sqrt", use.ofPopulation(use.aggregate("VAR", {use[0]}), use[0])); }},
    {"covar_pop", 2, 2,
     [](Use& use) { return use.ofPopulation(use.aggregate("COV", {use[0], use[1]}), use.apply("<", use[0], use[1])); }},
    {"regr_slope", 2, 2, [](Use& use) { return use.aggregate("SLOPE", {use[1], use[0]}); }},
    {"regr_intercept", 2, 2, [](Use& use) { return use.aggregate("INTERCEPT", {use[1], use[0]}); }},
});

constexpr auto kDuckdbMeanings = std::to_array<Rewriting>({
    {"log", 1, 1,
     [](Use& use) {
       use.builder.warn(use.place, "in a final query log has the base 10, as in DuckDB; write ln or log10");
       return use.call("log10", use[0]);
     }},
    {"greatest", 2, 50, [](Use& use) { return extremeOfKnown("max", use); }},
    {"least", 2, 50, [](Use& use) { return extremeOfKnown("min", use); }},
    {"concat", 1, kMostExpressionTerms,
     [](Use& use) {
       for (Syntax& each : use.arguments) each = textOrNothing(use, std::move(each));
       return applied(Syntax::Kind::Function, "concat", use.place, std::move(use.arguments));
     }},
    {"substr", 2, 3, substringFromEitherEnd},
    {"substring", 2, 3, substringFromEitherEnd},
    {"trim", 1, 1, [](Use& use) { return use.call("trimChars", use[0], use.value(" ")); }},
    {"dayofweek", 1, 1, dayFromSunday},
    {"weekday", 1, 1, dayFromSunday},
    {"millisecond", 1, 1,
     [](Use& use) {
       return use.apply("+", use.call("millisecond", use[0]),
                        use.apply("*", use.call("second", use[0]), use.value(1000)));
     }},
    {"first", 1, 1, [](Use& use) { return edgeEvenIfNull("FIRST", use); }},
    {"last", 1, 1, [](Use& use) { return edgeEvenIfNull("LAST", use); }},
});

/// Further arguments for functions that PQL has with one.
constexpr auto kLongerForms = std::to_array<Rewriting>({
    {"log", 2, 2, [](Use& use) { return use.apply("/", use.call("log10", use[1]), use.call("log10", use[0])); }},
    {"trim", 2, 2, [](Use& use) { return use.call("trimChars", use[0], use[1]); }},
    {"first", 2, 2, [](Use& use) { return use.aggregate("ARG_MIN", std::move(use.arguments)); }},
    {"last", 2, 2, [](Use& use) { return use.aggregate("ARG_MAX", std::move(use.arguments)); }},
});

const Rewriting* formAmong(std::span<const Rewriting> forms, std::string_view key, std::size_t arguments) {
  const auto found = std::ranges::find(forms, key, &Rewriting::name);
  return found != forms.end() && arguments >= found->fewest && arguments <= found->most ? &*found : nullptr;
}

/// TUMBLE_START(...) and its like are the bounds of the window in GROUP BY.
std::optional<Syntax> boundNamed(std::string_view key, const Place& place) {
  const std::size_t bar = key.find('_');
  if (bar == std::string_view::npos || !tableWindowNamed(key.substr(0, bar))) return std::nullopt;
  if (key.substr(bar) == "_start") return nameAt(place, std::string(kWindowStart));
  if (key.substr(bar) == "_end") return nameAt(place, std::string(kWindowEnd));
  return key.substr(bar) == "_rowtime" ? std::optional(nameAt(place, std::string(kWindowTime))) : std::nullopt;
}

/// MIN and MAX are aggregates of one argument, and functions of several. But a host's function keeps its meaning
/// beside these aggregates, which came after the first release.
bool yieldsToFunction(const AggregateSpec& aggregate) {
  return (!aggregate.bind && aggregate.name != "MEDIAN" && aggregate.name != "P99") ||
         aggregate.name.starts_with("ARG_");
}

[[noreturn]] void failUnknown(const Name& name, const Catalogue& catalogue) {
  const std::string key = lowerCase(name.text);
  if (key == "now") refuse(name.place, "now()", "results depend on the rows' own times, never on the clock");
  if (tableWindowNamed(key))
    throw PlanError(name.place, fmt::format("{} may stand only in FROM and in GROUP BY", name.text));
  std::vector<std::string> names;
  for (const auto& entry : catalogue.aggregates()) names.push_back(entry.first);
  for (const auto& entry : catalogue.functions()) names.push_back(entry.second->name);
  for (const Rewriting& rewriting : kRewritings) names.emplace_back(rewriting.name);
  for (const auto& synonym : kSynonyms) names.emplace_back(synonym.first);
  throw PlanError(name.place, unknownName("function", name.text, names));
}

}  // namespace

Syntax aggregateCall(const std::string& function, const Place& place, std::vector<Syntax> arguments) {
  return applied(Syntax::Kind::Aggregate, absl::AsciiStrToUpper(function), place, std::move(arguments));
}

Syntax timeBucketCall(const Place& place, std::vector<Syntax> arguments) {
  std::swap(arguments[0], arguments[1]);
  if (Syntax& size = arguments[1]; size.kind == Syntax::Kind::Months) {
    size = constantAt(size.place, fmt::format("{} months", std::get<std::int64_t>(size.constant)));
  }
  const auto isOffset = [](const Syntax& each) {
    return each.kind == Syntax::Kind::Interval || each.kind == Syntax::Kind::Months;
  };
  const auto given = std::find_if(arguments.begin() + 2, arguments.end(), isOffset);
  if (given == arguments.end()) return applied(Syntax::Kind::Function, "timeBucket", place, std::move(arguments));
  const Syntax offset = std::move(*given);
  arguments.erase(given);
  arguments[0] = operation("-", place, std::move(arguments[0]), offset);
  return operation("+", place, applied(Syntax::Kind::Function, "timeBucket", place, std::move(arguments)), offset);
}

Syntax partOfTime(const Literal& part, Syntax time, const Place& place) {
  part.asChoice(
      {"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DOW", "ISODOW", "DOY", "HOUR", "MINUTE", "SECOND", "EPOCH"});
  const std::string key = lowerCase(part.asString());
  if (key == "dow") return binary("%", place, functionCall("weekday", place, std::move(time)), constantAt(place, 7));
  if (key != "quarter")
    return functionCall(key == "isodow" ? "weekday" : key == "doy" ? "dayOfYear" : key, place, std::move(time));
  return functionCall("div", place,
                      binary("+", place, functionCall("month", place, std::move(time)), constantAt(place, 2)),
                      constantAt(place, 3));
}

bool isListed(const std::string& name, const Catalogue& catalogue) {
  return catalogue.functions().contains(lowerCase(name)) || catalogue.aggregates().contains(lowerCase(name));
}

bool hasTwoMeanings(std::string_view key, std::size_t arguments) {
  return formAmong(kDuckdbMeanings, key, arguments) != nullptr;
}

Syntax duckdbCall(const Name& name, std::vector<Syntax> arguments, ScriptBuilder& builder) {
  const Rewriting* form = formAmong(kDuckdbMeanings, lowerCase(name.text), arguments.size());
  return form->of({name.place, std::move(arguments), builder});
}

Syntax namedCall(const Name& name, std::vector<Syntax> arguments, ScriptBuilder& builder) {
  const Catalogue& catalogue = builder.catalogue();
  std::string key = lowerCase(name.text);
  // A function that the host program has added wins over a spelling of ours.
  const bool isOwnName = isListed(key, catalogue);
  if (!isOwnName) {
    const auto* synonym = std::ranges::find(kSynonyms, key, &std::pair<std::string_view, std::string_view>::first);
    if (synonym != kSynonyms.end()) key = lowerCase(synonym->second);
    if (std::optional<Syntax> bound = boundNamed(key, name.place)) return std::move(*bound);
    if (const auto* found = std::ranges::find(kRewritings, key, &Rewriting::name); found != kRewritings.end()) {
      if (arguments.size() >= found->fewest && arguments.size() <= found->most)
        return found->of({name.place, std::move(arguments), builder});
      throw PlanError(name.place, fmt::format("too {} arguments for {}",
                                              arguments.size() < found->fewest ? "few" : "many", name.text));
    }
  }
  if (const Rewriting* form = formAmong(kLongerForms, key, arguments.size());
      form != nullptr && (key == "log" || key == "trim" || !catalogue.functions().contains(key)))
    return form->of({name.place, std::move(arguments), builder});
  if (key == "substring" && arguments.size() > 1) return substring(name.place, std::move(arguments), builder);

  const auto function = catalogue.functions().find(key);
  const auto aggregate = catalogue.aggregates().find(key);
  const bool isFunction = function != catalogue.functions().end();
  const bool isAggregate = aggregate != catalogue.aggregates().end();
  if (isFunction ? isOwnName && isAggregate && arguments.size() == 1 && !yieldsToFunction(*aggregate->second)
                 : isAggregate || isPercentile(key)) {
    return aggregateCall(key, name.place, std::move(arguments));
  }
  if (!isFunction) failUnknown(name, catalogue);
  return applied(Syntax::Kind::Function, function->second->name, name.place, std::move(arguments));
}

}  // namespace nostos::sql
