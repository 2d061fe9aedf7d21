#include "apps/nostos/expectation.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "nostos/options.h"
#include "nostos/text.h"
#include "nostos/values.h"

namespace nostos {
namespace {

/// So that a rule which gives far too much is no trouble.
constexpr std::size_t kMostSurplusRows = 1000;

/// A sink stands for the rows that it would send.
Stream expectedStream(const PreparedQuery& plan, const std::string& name) {
  for (const Declaration& each : plan.declarations) {
    if (each.isSink() && sameName(each.stream.name, name)) return each.stream.node->inputs[0];
  }
  return plan.stream(name);
}

Value expectedValue(const std::string& text, const Field& field, const TimeReader& times) {
  if (field.type == Type::String) return text;
  Mismatch mismatch;
  if (const auto time = field.type == Type::Timestamp ? times.fromText(text, mismatch) : std::nullopt)
    return Timestamp{*time};
  if (bool flag = false; field.type == Type::Boolean && absl::SimpleAtob(text, &flag)) return flag;
  if (std::int64_t whole = 0; isIntegral(field.type) && absl::SimpleAtoi(text, &whole)) return whole;
  if (double real = 0; isNumeric(field.type) && absl::SimpleAtod(text, &real)) return real;
  throw UsageError(
      fmt::format("'{}' is no {}, as the column '{}' needs", excerpt(text), typeName(field.type), field.name));
}

}  // namespace

Expectation::Expectation(const std::string& path, const TestSection& section, PreparedQuery& plan,
                         const Catalogue& catalogue)
    : stream_(section.name) {
  std::size_t line = section.line;
  try {
    const Stream stream = expectedStream(plan, section.name);
    const Schema& schema = stream.info.schema;
    const Call call{.catalogue = catalogue, .inputs = {stream}};
    Options options(call);
    const TimeReader times(options);
    std::vector<std::size_t> columns;
    for (const std::string& text : section.lines) {
      ++line;
      if (text.empty()) continue;
      const std::vector<Cell> cells = cellsOf(text);
      if (columns.empty()) {
        for (const Cell& name : cells) columns.push_back(findColumn(schema, name.value_or(""), {}));
        continue;
      }
      if (cells.size() != columns.size())
        throw UsageError(fmt::format("this row has {} values, but the header has {}", cells.size(), columns.size()));
      TextRow& row = expected_.emplace_back();
      for (const Cell& cell : cells)
        row.push_back(cell ? csvField(valueText(expectedValue(*cell, schema[columns[row.size()]], times))) : "");
    }
    if (columns.empty()) {
      columns.resize(schema.size());
      std::iota(columns.begin(), columns.end(), 0);
    }
    for (const std::size_t column : columns) names_.push_back(schema[column].name);
    plan.tap({stream, [this](const Batch& batch, bool /*finished*/) { take(batch); }, columns, section.name});
  } catch (const Error& error) {
    throw UsageError(fmt::format("{}:{}: {}", path, line, error.what()));
  }
}

void Expectation::take(const Batch& batch) {
  for (std::size_t row = 0; row < batch.size() && given_.size() < expected_.size() + kMostSurplusRows; ++row) {
    TextRow& cells = given_.emplace_back();
    for (const ColumnPtr& column : batch.columns) cells.push_back(csvField(valueText(column->value(row))));
  }
}

std::string Expectation::difference() const {
  if (expected_ == given_) return {};
  std::vector<TextRow> table{names_};
  std::string marks = " ";
  std::multiset<TextRow> stillToCome(given_.begin(), given_.end());
  auto wanted = expected_.begin();
  for (auto came = given_.begin(); wanted != expected_.end() || came != given_.end();) {
    const bool wantsMore = wanted != expected_.end();
    if (wantsMore && !stillToCome.contains(*wanted)) {
      marks += '-';
      table.push_back(*wanted++);
      continue;
    }
    const bool agrees = wantsMore && *wanted == *came;
    if (agrees) ++wanted;
    marks += agrees ? ' ' : '+';
    stillToCome.erase(stillToCome.find(*came));
    table.push_back(*came++);
  }
  std::string text =
      fmt::format("  {} differs: - was expected and did not come, + came and was not expected\n", stream_);
  for (std::size_t i = 0; const std::string& line : alignedLines(table))
    text += fmt::format("  {} {}\n", marks[i++], excerpt(line, 1000));
  return text;
}

}  // namespace nostos
