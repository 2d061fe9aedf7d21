#include "connectors/inference/inference.h"

#include <fmt/format.h>

#include <map>

#include "connectors/connectors.h"
#include "connectors/csv/csv_sample.h"
#include "connectors/inference/time_rules.h"
#include "connectors/kit/text_input.h"
#include "connectors/sources/bound_input.h"
#include "nostos/text.h"
#include "operators/catalogue/durations.h"

namespace nostos {
namespace {

bool isCsv(const FormatSpec& format) { return format.name == "CSV" || format.name == "SimpleCSV"; }

/// The heads of the samples, without the lines that `skip` names.
class Heads {
 public:
  Heads(Options& options, const Sampler& sample) : options_(options), sample_(sample) {}

  const Sample& at(std::size_t file) {
    const Sample& head = sample_().files[file].head;
    const std::uint64_t lines = options_.integer("skip", 0, 0, INT64_MAX);
    if (lines == 0) return head;
    const auto [entry, isNew] = shortened_.try_emplace(file, Sample{.name = head.name, .isAll = head.isAll});
    if (isNew) {
      const std::string_view rest = head.text().substr(std::min(skippedLength(head.text(), lines), head.bytes.size()));
      entry->second.bytes.append(rest.data(), rest.size());
      padded(entry->second.bytes);
    }
    return entry->second;
  }

 private:
  Options& options_;
  const Sampler& sample_;
  std::map<std::size_t, Sample> shortened_;
};

const FormatSpec& inferFormat(Options& options, Heads& heads) {
  const Call& call = options.call();
  const std::function<const Sample&()> head = [&]() -> const Sample& { return heads.at(0); };
  const auto recognizes = [&](const FormatSpec& format) {
    return format.recognizes && format.recognizes(options, head);
  };
  // The first two go by an option, whatever the file looks like.
  for (const char* name : {"Protobuf", "Regex", "JSON"}) {
    if (recognizes(formatNamed(call, name))) return formatNamed(call, name);
  }
  const FormatSpec& csv = formatNamed(call, "CSV");
  const auto isGiven = [&](const ParameterSpec& parameter) { return options.isGiven(parameter.name); };
  if (infersAsReleased(options) || std::ranges::any_of(csv.sourceParameters, isGiven)) return csv;
  for (const auto& [name, format] : call.catalogue.formats()) {
    if (recognizes(*format)) return *format;
  }
  if (extensionOf(head().name).starts_with("json") && trimmed(head().text().substr(0, 100)).starts_with('['))
    throw DataError(head().name +
                    ":1: this JSON array holds no objects, so its values have no names to make columns of");
  const bool namesTime = options.isGiven("dateFormat") ||
                         (options.isGiven("time") && options.texts("time") != std::vector<std::string>{""});
  return !namesTime && CsvSample(head(), options).isPlainLog() ? formatNamed(call, "Lines") : csv;
}

/// Format 1 knows a source without a header by this option.
void supplySchema(Options& options, const Schema& columns) {
  Literal schema{.kind = Literal::Kind::List};
  for (const Field& field : columns) {
    schema.items.push_back(
        {.kind = Literal::Kind::List, .items = {options.literal(field.name), options.literal(typeName(field.type))}});
  }
  options.supply("schema", std::move(schema));
}

/// The columns that the plan declares, or nothing if one of them is the start.
std::optional<Schema> declaredTable(const Options& options) {
  Call call = options.call();
  std::erase_if(call.arguments, [](const Argument& argument) {
    return argument.name != "schema" && argument.name != "options" && argument.name != "protocol";
  });
  const SourceDescription table = describeSource(call);
  return table.startColumn ? std::nullopt : std::optional(table.schema);
}

}  // namespace

Inference infer(Options& options, const FormatSpec* given, const Sampler& sample) {
  Heads heads(options, sample);
  const FormatSpec& format = given != nullptr ? *given : inferFormat(options, heads);
  for (const auto& [name, value] : format.defaults) options.supply(name, value);
  Inference inference{&format};
  const bool infersAll = options.flag("infer", false);
  const bool isDeclared = options.isGiven("schema");
  if (isDeclared && !infersAll) return inference;
  if (isCsv(format) && !infersAll && !options.flag("header", false))
    options.call().fail("declare a schema, or set header=true to take the columns from the first line");

  std::optional<TypeSurvey> survey;
  if (format.survey && (!isDeclared || isCsv(format))) {
    survey.emplace(ValueReader::of(options));
    for (std::size_t file = 0; file < sample().files.size(); ++file) {
      if (file == 0 || !firstLines(heads.at(file), 1).empty()) survey->run(format, options, heads.at(file));
    }
  }
  if (isDeclared) {
    if (const std::optional<Schema> table = declaredTable(options))
      inferTimeAsReleased({options, format, sample(), *table, nullptr});
    return inference;
  }
  if (!survey && !format.columns)
    options.call().fail(fmt::format("declare a schema: {} cannot infer one", format.name));
  const Schema columns = inference.columns = survey ? survey->schema() : format.columns(options);
  if (columns.empty()) throw DataError(sample().files[0].head.name + ":1: there is no record to take the columns from");

  if (infersAsReleased(options)) {
    if (isCsv(format) && !options.flag("header", false)) supplySchema(options, columns);
    if (infersAll) inferTimeAsReleased({options, format, sample(), columns, nullptr});
  } else if (infersAll || survey) {
    inferTime({options, format, sample(), columns, survey ? &*survey : nullptr}, inference);
  }
  const std::vector<std::string> time = options.texts("time");
  for (std::size_t i = 0; survey && i < columns.size(); ++i) {
    const auto isIt = [&](const std::string& name) { return sameName(name, columns[i].name); };
    if (inference.columns[i].type != Type::String || std::ranges::any_of(time, isIt) ||
        std::ranges::any_of(inference.doubts, isIt, &DoubtfulColumn::name))
      continue;
    if (std::optional<DoubtfulColumn> doubt = survey->doubtAbout(i)) inference.doubts.push_back(std::move(*doubt));
  }
  return inference;
}

bool maySortItself(Options& options, const FileSamples& samples) {
  return samples.ends && !infersAsReleased(options) && !options.isGiven("sort") && !options.isGiven("lateness") &&
         !options.isGiven("maxJump") && !options.isGiven("maxSkew");
}

std::string timeReadingOf(Options& options, const SourceDescription& source) {
  const auto isGuessed = [&](const char* name) { return !options.isGiven(name) && options.find(name) != nullptr; };
  if (!source.startColumn || options.isGiven("schema") ||
      !(isGuessed("time") || isGuessed("dateFormat") || isGuessed("sort")))
    return {};
  std::string columns = fmt::format("'{}'", excerpt(source.schema[*source.timeColumn()].name));
  if (source.dateColumn) columns = fmt::format("'{}' and {}", excerpt(source.schema[*source.dateColumn].name), columns);
  std::string spelling = options.text("dateFormat", "ISO 8601");
  if (options.find("dateFormat") == nullptr && options.find("baseTimeUnit") != nullptr)
    spelling = "counted in " + lowerCase(options.text("baseTimeUnit"));
  return fmt::format("{} ({}){}", columns, spelling, isGuessed("sort") ? ", sorted" : "");
}

}  // namespace nostos
