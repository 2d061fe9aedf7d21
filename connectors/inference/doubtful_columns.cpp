#include "connectors/inference/doubtful_columns.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "connectors/inference/inference.h"
#include "operators/text/printable.h"

namespace nostos {
namespace {

/// Enough to tell a column of words, which is then not read further.
constexpr std::size_t kValuesJudged = 100;

std::string placeOf(std::string_view value, const Sample& sample) {
  const std::size_t at = sample.text().find(value, sample.text().starts_with('{') ? 0 : sample.text().find('\n'));
  if (at == std::string_view::npos) return sample.name;
  return fmt::format("{}:{}", sample.name, std::ranges::count(sample.text().substr(0, at), '\n') + 1);
}

std::optional<DoubtfulColumn> judge(const std::string& name, const Column& column, const ValueReader& values,
                                    const Sample& sample) {
  std::size_t seen = 0;
  std::size_t typed = 0;
  std::size_t withDigits = 0;
  std::size_t indented = 0;
  std::string_view first;
  std::string_view odd;
  for (std::size_t row = 0; row < column.size() && (seen < kValuesJudged || odd.empty()); ++row) {
    const std::string_view text = column.isNull(row) ? "" : column.text(row);
    if (trimmed(text).empty()) continue;
    TypeGuess guess;
    guess.see(text, values);
    // Digits with a leading zero are text on purpose.
    if (guess.type() == Type::String && values.real(trimmed(text))) return std::nullopt;
    if (seen++ == 0) first = text;
    if (guess.type() == Type::String && odd.empty()) odd = text;
    typed += guess.type() != Type::String ? 1 : 0;
    withDigits += std::ranges::any_of(text, absl::ascii_isdigit) ? 1 : 0;
    indented += text.starts_with(' ') ? 1 : 0;
  }
  const auto doubt = [&](std::string_view value, std::string_view advice, bool misleads) {
    return DoubtfulColumn{name,
                          fmt::format("the column '{}' is read as text, and {} has '{}'; {}", excerpt(name),
                                      placeOf(value, sample), excerpt(value), advice),
                          misleads};
  };
  if (seen == 0) return std::nullopt;
  if (odd.empty()) return doubt(first, "declare the column's type, or convert it", false);
  if (2 * typed >= seen) return doubt(odd, "mend that, or declare the column's type and set onError='skip'", true);
  if (indented == seen) return doubt(first, "spaces are part of a text, and trim() removes them", true);
  if (2 * withDigits < seen) return std::nullopt;
  return doubt(odd, "a time spelt like that needs dateFormat, and a number may have no thousands separator", false);
}

}  // namespace

std::vector<DoubtfulColumn> findDoubtfulColumns(const BoundInput& input, const Sample& sample) {
  const Schema& schema = input.source.schema;
  ColumnSet texts;
  for (const Field& field : schema) texts.push_back(field.type == Type::String);
  if (std::ranges::count(texts, true) == 0) return {};
  const SampleRows rows = readSample(input, sample, texts);
  const ValueReader values{.times = input.times, .decimalComma = true};
  std::vector<DoubtfulColumn> found;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (!texts[i]) continue;
    if (auto doubtful = judge(schema[i].name, rows.columns[i], values, sample)) found.push_back(std::move(*doubtful));
  }
  return found;
}

}  // namespace nostos
