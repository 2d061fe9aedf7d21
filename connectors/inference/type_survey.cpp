#include "connectors/inference/type_survey.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "connectors/kit/input_limits.h"
#include "connectors/kit/number_text.h"
#include "connectors/kit/value_types.h"
#include "nostos/text.h"
#include "operators/text/time_text.h"

namespace nostos {
namespace {

/// Enough to tell a column of words, which is then not looked at further.
constexpr std::size_t kValuesJudged = 100;
constexpr std::size_t kExamples = 3;

std::string placeOf(std::string_view value, const Sample& sample) {
  const std::size_t at = sample.text().find(value, sample.text().starts_with('{') ? 0 : sample.text().find('\n'));
  if (at == std::string_view::npos) return sample.name;
  return fmt::format("{}:{}", sample.name, std::ranges::count(sample.text().substr(0, at), '\n') + 1);
}

}  // namespace

void TypeSurvey::run(const FormatSpec& format, Options& options, const Sample& sample) {
  sample_ = &sample;
  format.survey(options, sample, *this);
}

std::size_t TypeSurvey::column(const std::string& name, bool exactly) {
  const auto [first, last] = byName_.equal_range(lowerCase(name));
  const auto exact = std::find_if(first, last, [&](const auto& entry) { return columns_[entry.second].name == name; });
  if (exact != last) return exact->second;
  if (first != last && !exactly) return first->second;
  if (columns_.size() == kMaxColumns)
    throw DataError(fmt::format("{}:1: there are more than {} columns; declare a schema", sample_->name, kMaxColumns));
  byName_.emplace(lowerCase(name), columns_.size());
  columns_.push_back({name});
  return columns_.size() - 1;
}

void TypeSurvey::seeType(std::size_t column, Type type) {
  Seen& seen = columns_[column];
  ++seen.values;
  seen.typed += type != Type::String ? 1 : 0;
  if (!seen.type || seen.type == type) {
    seen.type = type;
  } else {
    seen.type = isNumeric(*seen.type) && isNumeric(type) ? Type::Double : Type::String;
  }
}

bool TypeSurvey::plainlyFits(Seen& seen, std::string_view text) {
  if (text.empty() || text[0] == ' ' || values_.hasNumericMarker || values_.times.hasDateFormat()) return false;
  // The short cuts read past the text's end, and only the sample is known to be padded.
  if (std::less()(text.data(), sample_->bytes.begin()) || std::less()(sample_->bytes.end(), text.data())) {
    copy_.clear();
    copy_.append(text.data(), text.size());
    text = padded(copy_);
  }
  std::int64_t word = 0;
  if (seen.type == Type::Timestamp) {
    if (!seen.times) seen.times.emplace(values_.times);
    if (text.size() > 4 && text[4] == '-' && seen.times->read(text.data(), text.size(), word)) return true;
    const std::optional<Time> time = parseIsoTime(text);
    if (time) seen.times->remember(text, *time);
    return time.has_value();
  }
  const std::string_view digits = text.substr(text[0] == '-' ? 1 : 0);
  if (digits.size() > 1 && digits[0] == '0' && absl::ascii_isdigit(digits[1])) return false;
  if (seen.type == Type::Long) return readSignedDigits(text.data(), text.size(), word);
  double real = 0;
  return seen.type == Type::Double && values_.decimalPoint && readShortDecimal(text.data(), text.size(), '.', real);
}

void TypeSurvey::seeText(std::size_t column, std::string_view text) {
  Seen& seen = columns_[column];
  if (seen.type == Type::String && seen.values >= kValuesJudged) return;
  if (seen.values >= kValuesJudged && plainlyFits(seen, text)) return seeType(column, *seen.type);
  const std::string_view value = trimmed(text);
  if (value.empty()) return;
  const Type type = narrowestType(value, values_);
  if ((type == Type::String || values_.hasNumericMarker) && values_.isNullMarker(value)) return;
  if (seen.examples.size() < kExamples) seen.examples.emplace_back(value);
  seen.indented += text[0] == ' ' ? 1 : 0;
  if (type == Type::String) {
    seen.withDigits += std::ranges::any_of(value, absl::ascii_isdigit) ? 1 : 0;
    if (seen.oddSample == nullptr) std::tie(seen.odd, seen.oddSample) = std::pair(text, sample_);
  }
  seeType(column, type);
}

Schema TypeSurvey::schema() const {
  Schema schema;
  for (const Seen& seen : columns_) schema.push_back({seen.name, seen.type.value_or(Type::String)});
  return schema;
}

std::optional<DoubtfulColumn> TypeSurvey::doubtAbout(std::size_t column) const {
  const Seen& seen = columns_[column];
  if (seen.type != Type::String || (seen.oddSample == nullptr && seen.examples.empty())) return std::nullopt;
  const auto doubt = [&](std::string_view advice, bool misleads) {
    const std::string& value = seen.oddSample != nullptr ? seen.odd : seen.examples[0];
    return DoubtfulColumn{
        seen.name,
        fmt::format("the column '{}' is read as text, and {} has '{}'; {}", excerpt(seen.name),
                    placeOf(value, seen.oddSample != nullptr ? *seen.oddSample : *sample_), excerpt(value), advice),
        misleads};
  };
  if (seen.oddSample == nullptr) return doubt("declare the column's type, or convert it", false);
  const std::string_view odd = trimmed(seen.odd);
  if (const std::optional<DecimalText> number = splitDecimal(odd); number && number->whole[0] != '0' && odd[0] != '+')
    return doubt("a whole number past 63 bits would lose digits, so declare the column a Double if that is no harm",
                 true);
  // Digits with a leading zero are text on purpose.
  if (values_.real(odd)) return std::nullopt;
  if (2 * seen.typed >= seen.values)
    return doubt(
        "if that stands for no value, add it to nullValues; otherwise declare the column's type and set onError='skip'",
        true);
  if (seen.indented == seen.values) return doubt("spaces are part of a text, and trim() removes them", true);
  if (2 * (seen.typed + seen.withDigits) < seen.values) return std::nullopt;
  return doubt("a time spelt like that needs dateFormat, and a number may have no thousands separator", false);
}

}  // namespace nostos
