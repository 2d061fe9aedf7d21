#include "connectors/inference/inference.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "connectors/csv/csv_inference.h"
#include "operators/catalogue/names.h"

namespace nostos {
namespace {

Literal literalOf(const Options& options, std::string_view text) {
  Literal literal{.place = options.call().place};
  literal.text.appendReplacement(text, literal.place);
  return literal;
}

void inferLayout(Options& options, const Sample& sample) {
  const CsvSample records(sample, delimiterOption(options), options.text("time"));
  options.supply("delimiter", literalOf(options, std::string(1, records.delimiter())));
  ValueReader values{.times = TimeReader(options), .decimalComma = true};
  if (records.seemsToHaveHeader(values)) options.supply("header", literalOf(options, "true"));
  if (options.flag("header", false)) return;
  values.decimalComma = records.delimiter() == ';';
  Literal schema{.kind = Literal::Kind::List};
  for (const Field& field : records.schema(false, values)) {
    schema.items.push_back({.kind = Literal::Kind::List,
                            .items = {literalOf(options, field.name), literalOf(options, typeName(field.type))}});
  }
  options.supply("schema", std::move(schema));
}

bool soundsLikeTime(const Field& field) {
  const std::string name = lowerCase(field.name);
  return name == "t" || name == "ts" || name.starts_with("ts_") || name.ends_with("_ts") || name == "time" ||
         name.starts_with("time_") || name.starts_with("time ") || name.starts_with("timestamp") ||
         name.starts_with("epoch") || name.ends_with("timestamp");
}

std::optional<std::size_t> likeliestTime(const Schema& schema) {
  const auto first = [&](auto test) { return std::ranges::find_if(schema, test); };
  auto time = first([](const Field& field) { return field.type == Type::Timestamp && soundsLikeTime(field); });
  if (time == schema.end()) time = first([](const Field& field) { return field.type == Type::Timestamp; });
  if (time == schema.end())
    time = first([](const Field& field) { return isNumeric(field.type) && soundsLikeTime(field); });
  return time == schema.end() ? std::nullopt : std::optional<std::size_t>(time - schema.begin());
}

/// The unit that puts the first time between 1973 and 2255.
const char* likeliestUnit(const Column& times) {
  const double count = times.type == Type::Double ? times.real(0) : static_cast<double>(times.integer(0));
  if (count >= 1e17) return "NANOSECONDS";
  if (count >= 1e14) return "MICROSECONDS";
  return count >= 1e11 || count < 1e8 ? "MILLISECONDS" : "SECONDS";
}

}  // namespace

Sample copyOf(const Sample& sample) {
  Sample copy = sample;
  padded(copy.bytes);
  return copy;
}

BoundInput bindInput(Format format, Options& options, const Sampler& sample) {
  constexpr std::array kBinders{bindCsvInput, bindJsonInput, bindProtobufInput};
  return kBinders[static_cast<std::size_t>(format)](options, sample);
}

Format inferFormat(Options& options, const Sample& sample) {
  if (options.find("proto") != nullptr) return Format::Protobuf;
  // An array, or objects below a comment, count too, so that the message speaks of JSON.
  static const RE2 kJson(R"(^(\xEF\xBB\xBF)?([^\n,]*\n){0,3}[\s\[]*\{\s*["}])", RE2::Latin1);
  return RE2::PartialMatch({sample.text().data(), sample.text().size()}, kJson) ? Format::Json : Format::Csv;
}

void inferSettings(Options& options, Format format, const Sample& sample) {
  if (format == Format::Csv) inferLayout(options, sample);
  // As a table, a column of numbers still shows how large they are.
  Call call = options.call();
  const auto needsTime = [](const Argument& argument) {
    return argument.name == "time" || argument.name == "lateness" || argument.name == "maxJump" ||
           argument.name == "strictlyIncreasing";
  };
  std::erase_if(call.arguments, needsTime);
  Options asTable(call);
  for (const char* name : {"delimiter", "header", "schema"}) {
    if (format == Format::Csv && options.find(name) != nullptr) asTable.supply(name, options.get(name));
  }
  const BoundInput table = bindInput(format, asTable, [&] { return copyOf(sample); });
  const Schema& schema = table.source.schema;
  if (table.source.startColumn) return;
  std::optional<std::size_t> time = likeliestTime(schema);
  if (const Literal* given = options.find("time")) {
    const auto found =
        std::ranges::find_if(schema, [&](const Field& f) { return sameName(f.name, given->asString()); });
    time = found == schema.end() ? std::nullopt : std::optional<std::size_t>(found - schema.begin());
  }
  if (!time) return;
  options.supply("time", literalOf(options, schema[*time].name));
  if (!isNumeric(schema[*time].type) || options.find("dateFormat") != nullptr) return;
  ColumnSet used(schema.size());
  used[*time] = true;
  const SampleRows rows = readSample(table, sample, used);
  if (rows.rows > 0) options.supply("baseTimeUnit", literalOf(options, likeliestUnit(rows.columns[*time])));
}

SampleRows readSample(Options options, Format format, const Sample& sample) {
  const BoundInput input = bindInput(format, options, [&] { return copyOf(sample); });
  return readSample(input, sample, ColumnSet(input.source.schema.size(), true));
}

SampleRows readSample(const BoundInput& input, const Sample& sample, const ColumnSet& used) {
  const std::optional<std::size_t> start = input.source.startColumn;
  const DecodeSettings settings{input.source.schema, used, start && used[*start] ? start : std::nullopt};
  const Opening opening = input.format->open(sample.text(), true, settings).value();
  if (!opening.decoder) throw DataError(fmt::format("{}:{}: {}", sample.name, opening.lines + 1, opening.problem));
  Decoded decoded(settings);
  decoded.lines = opening.lines + 1;
  opening.decoder->decode(sample.text().substr(opening.bytes), sample.bytes.size(), sample.isAll, decoded);
  return {input.source, std::move(decoded.columns), decoded.rows, std::move(decoded.malformed)};
}

}  // namespace nostos
