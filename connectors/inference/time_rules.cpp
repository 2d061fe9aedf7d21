#include "connectors/inference/time_rules.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "connectors/kit/value_types.h"
#include "connectors/values/date_format.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// From this count on a number is a date in some unit: 1973 in seconds.
constexpr double kSmallestEpoch = 1e8;

/// The names that make any numbers a time.
bool soundsLikeTime(const Field& field) {
  const std::string name = lowerCase(field.name);
  return name == "t" || name == "ts" || name.starts_with("ts_") || name.ends_with("_ts") || name == "time" ||
         name.starts_with("time_") || name.starts_with("time ") || name.starts_with("timestamp") ||
         name.starts_with("epoch") || name.ends_with("timestamp");
}

/// The unit that puts the time between 1973 and 2255.
const char* unitBySize(double count) {
  if (count >= 1e17) return "NANOSECONDS";
  if (count >= 1e14) return "MICROSECONDS";
  return count >= 1e11 || count < kSmallestEpoch ? "MILLISECONDS" : "SECONDS";
}

/// As in `time_s` or `Time (min)`.
std::optional<std::string> unitByName(const std::string& name) {
  static const RE2 kUnit(R"((?i)[ _(\[](ns|us|ms|s|sec|secs|seconds|min|minutes|h|hours|days)[)\]]?$)", RE2::Latin1);
  std::string unit;
  if (!RE2::PartialMatch(name, kUnit, &unit)) return std::nullopt;
  return lowerCase(unit).starts_with("sec") ? "SECONDS" : unit;
}

bool isDate(const TimeCandidate& candidate) { return !candidate.isNumber || candidate.course.first >= kSmallestEpoch; }

/// A date and a time of day beside it are as good as a `timestamp`.
TimeName nameOf(const TimeCandidate& candidate, const Schema& schema) {
  static const RE2 kDay("(?i)date|day|datum", RE2::Latin1);
  if (candidate.dateColumn && RE2::FullMatch(schema[*candidate.dateColumn].name, kDay)) return TimeName::Exact;
  return timeNameOf(schema[candidate.column].name);
}

bool mayBeTheTime(const TimeCandidate& candidate, const TimeSearch& search) {
  const Field& field = search.schema[candidate.column];
  const Course& course = candidate.course;
  const TimeName name = nameOf(candidate, search.schema);
  // Dates that rows lack, such as a day of birth, describe the rows and do not order them.
  const std::size_t mostGaps = name == TimeName::Like ? std::max<std::size_t>(1, course.values / 10)
                               : field.type == Type::Timestamp
                                   ? course.values / 100 + std::min<std::size_t>(course.misfits, 1)
                                   : 0;
  if (name != TimeName::Exact && course.missing + course.misfits > mostGaps) return false;
  if (isDate(candidate)) return true;
  if (field.name == "T" || !(soundsLikeTime(field) || name == TimeName::Exact)) return false;
  const std::size_t against = std::min(course.rises, course.falls);
  return search.options.isGiven("lateness") ||
         (name == TimeName::Exact ? 4 : 20) * against <= course.rises + course.falls;
}

std::optional<TimeCandidate> likeliest(const std::vector<TimeCandidate>& all, const TimeSearch& search) {
  const auto rankOf = [&](const TimeCandidate& candidate) {
    const TimeName name = nameOf(candidate, search.schema);
    return std::tuple(candidate.course.moves && (isDate(candidate) || name == TimeName::Exact), isDate(candidate), name,
                      !candidate.isNumber);
  };
  std::optional<TimeCandidate> best;
  for (const TimeCandidate& candidate : all) {
    const bool isPartOfPair = std::ranges::count(all, candidate.column, &TimeCandidate::dateColumn) > 0;
    if (!isPartOfPair && mayBeTheTime(candidate, search) && (!best || rankOf(candidate) > rankOf(*best)))
      best = candidate;
  }
  return best;
}

std::optional<std::size_t> positionOf(const Schema& schema, const std::string& name) {
  auto found = std::ranges::find(schema, name, &Field::name);
  if (found == schema.end())
    found = std::ranges::find_if(schema, [&](const Field& field) { return sameName(field.name, name); });
  return found != schema.end() ? std::optional<std::size_t>(found - schema.begin()) : std::nullopt;
}

/// What the plan must say before these times can be read, if anything.
std::string openQuestion(const TimeCandidate& candidate, const TimeSearch& search) {
  const std::string name = excerpt(search.schema[candidate.dateColumn.value_or(candidate.column)].name);
  if (candidate.patterns.size() > 1) {
    return fmt::format(
        "the dates in the column '{}' do not show whether the day or the month comes first; set dateFormat='{}'", name,
        fmt::join(candidate.patterns, "' or dateFormat='"));
  }
  if (candidate.patterns.empty() || DateFormat(search.options.literal(candidate.patterns[0])).hasYear() ||
      search.options.isGiven("year"))
    return {};
  return fmt::format("the times in the column '{}' have no year; set that of the first row, as in year=2024", name);
}

void supplyTime(const TimeCandidate& time, const TimeSearch& search) {
  Options& options = search.options;
  const std::string& name = search.schema[time.column].name;
  if (time.dateColumn) {
    options.supply("time", {.kind = Literal::Kind::List,
                            .place = options.call().place,
                            .items = {options.literal(search.schema[*time.dateColumn].name), options.literal(name)}});
  } else {
    options.supply("time", name);
  }
  if (!time.isNumber || time.course.values == 0 || !options.flag("infer", false)) return;
  if (isDate(time)) {
    options.supply("baseTimeUnit", unitBySize(time.course.first));
  } else if (options.find("baseTimeUnit") == nullptr) {
    options.supply("baseTimeUnit", unitByName(name).value_or("MILLISECONDS"));
  }
}

/// A source has one `dateFormat`, so the other columns are times only if they are spelt alike.
void supplySpelling(const TimeCandidate& time, const std::vector<TimeCandidate>& all, Options& options,
                    Schema& columns) {
  if (time.patterns.empty() || options.find("dateFormat") != nullptr) return;
  options.supply("dateFormat", time.patterns[0]);
  for (Field& field : columns) {
    if (field.type == Type::Timestamp) field.type = Type::String;
  }
  for (const TimeCandidate& other : all) {
    if (!other.dateColumn && other.course.misfits == 0 && std::ranges::count(other.patterns, time.patterns[0]) > 0)
      columns[other.column].type = Type::Timestamp;
  }
}

void addDoubts(const TimeCandidate& time, const std::vector<TimeCandidate>& all, const TimeSearch& search,
               Inference& inference) {
  for (const TimeCandidate& other : all) {
    const Field& field = inference.columns[other.column];
    if (other.isNumber || other.dateColumn || field.type != Type::String) continue;
    inference.doubts.push_back({field.name,
                                fmt::format("the column '{}' is read as text, since its dates are spelt otherwise than "
                                            "the time's; strptime converts them",
                                            excerpt(field.name)),
                                true});
  }
  // A spreadsheet counts days, which for the years 1954 to 2064 are these.
  const Field& field = search.schema[time.column];
  if (time.isNumber && field.type == Type::Double && time.course.first > 20'000 && time.course.first < 60'000 &&
      !unitByName(field.name) && !search.options.isGiven("baseTimeUnit")) {
    inference.doubts.push_back({field.name,
                                fmt::format("the column '{}' is read as milliseconds; if these are a spreadsheet's "
                                            "days, save them as dates, and otherwise set baseTimeUnit",
                                            excerpt(field.name)),
                                true});
  }
}

}  // namespace

void inferTime(const TimeSearch& search, Inference& inference) {
  Options& options = search.options;
  std::vector<std::size_t> wanted;
  for (const std::string& name : options.texts("time")) {
    const std::optional<std::size_t> column = positionOf(search.schema, name);
    if (!column || wanted.size() == 2) return;
    wanted.push_back(*column);
  }
  if (wanted.empty() && (options.isGiven("time") || !options.flag("infer", false))) return;
  const std::vector<TimeCandidate> all = search.candidates(wanted);
  std::optional<TimeCandidate> time = wanted.empty() ? likeliest(all, search) : std::nullopt;
  if (!wanted.empty() && !all.empty()) time = all[0];
  if (!time) {
    for (const TimeCandidate& passed : all) {
      const std::string name = excerpt(search.schema[passed.column].name);
      inference.doubts.push_back(
          {search.schema[passed.column].name,
           fmt::format("the column '{0}' has gaps or does not move like a time; if it is one, set time='{0}'", name)});
    }
    return;
  }
  if (const std::string question = openQuestion(*time, search); !question.empty()) {
    if (!wanted.empty()) options.get("time").fail(question);
    inference.doubts.push_back({search.schema[time->dateColumn.value_or(time->column)].name, question, true, true});
    return;
  }
  supplyTime(*time, search);
  supplySpelling(*time, all, options, inference.columns);
  inference.columns[time->column].type = time->isNumber ? inference.columns[time->column].type : Type::Timestamp;
  if (time->dateColumn) inference.columns[*time->dateColumn].type = Type::Timestamp;
  addDoubts(*time, all, search, inference);
  if (time->course.falls > 0 && maySortItself(options, search.samples)) options.supply("sort", "true");
}

void inferTimeAsReleased(const TimeSearch& search) {
  Options& options = search.options;
  const Schema& schema = search.schema;
  const auto first = [&](auto test) { return std::ranges::find_if(schema, test); };
  auto found = first([](const Field& field) { return field.type == Type::Timestamp && soundsLikeTime(field); });
  if (found == schema.end()) found = first([](const Field& field) { return field.type == Type::Timestamp; });
  if (found == schema.end())
    found = first([](const Field& field) { return isNumeric(field.type) && soundsLikeTime(field); });
  if (const Literal* given = options.find("time"))
    found = first([&](const Field& field) { return sameName(field.name, given->text.str()); });
  if (found == schema.end()) return;
  options.supply("time", found->name);
  if (!isNumeric(found->type) || options.find("dateFormat") != nullptr) return;

  const std::size_t column = found - schema.begin();
  ColumnSet used(schema.size());
  used[column] = true;
  const std::vector<Stretch> stretches = readStretches(search.samples, search.format, options, schema, used);
  if (stretches.empty() || stretches[0].rows == 0) return;
  const Column& times = stretches[0].columns[column];
  options.supply("baseTimeUnit",
                 unitBySize(times.type == Type::Double ? times.real(0) : static_cast<double>(times.integer(0))));
}

}  // namespace nostos
