#include "connectors/inference/kept_reading.h"

#include <set>

#include "connectors/connectors.h"

namespace nostos {
namespace {

/// Everything that the plan says and that inference could depend on.
std::string readingKey(const Options& options) {
  static const std::set<std::string> kTuning{"source",  "follow",   "lateness",    "strictlyincreasing",
                                             "maxjump", "validate", "idletimeout", "onerror",
                                             "maxskew", "metadata", "reload"};
  return options.textOf([](const std::string& name) { return !kTuning.contains(name); });
}

/// Inference supplies text and lists of text. A schema, the deepest, is a list of lists.
void persistLiteral(Archive& archive, Literal& literal, const Place& place, int listsLeft = 2) {
  std::string text = literal.text.str();
  archive(text);
  literal.items.resize(archive.length(literal.items.size()));
  if (listsLeft == 0 && !literal.items.empty()) throw DataError("a saved setting nests too deeply");
  for (Literal& item : literal.items) persistLiteral(archive, item, place, listsLeft - 1);
  if (!archive.loading()) return;
  literal.kind = literal.items.empty() ? Literal::Kind::String : Literal::Kind::List;
  literal.place = place;
  literal.text.appendReplacement(text, place);
}

void persistReading(Archive& archive, std::string& format, std::vector<Argument>& settings, Schema& columns,
                    const Place& place) {
  archive(format);
  settings.resize(archive.length(settings.size()));
  for (Argument& setting : settings) {
    archive(setting.name);
    persistLiteral(archive, setting.value, place);
  }
  columns.resize(archive.length(columns.size()));
  for (Field& column : columns) archive(column.name, column.type);
}

}  // namespace

InferredReading readingOf(const Options& options, const Inference& inference) {
  std::string format = inference.format->name;
  InferredReading reading{readingKey(options)};
  std::vector<Argument> settings = options.supplied();
  Schema columns = inference.columns;
  Archive archive = Archive::saveTo(reading.bytes);
  persistReading(archive, format, settings, columns, {});
  return reading;
}

std::optional<Inference> recallReading(Options& options) {
  const Call& call = options.call();
  const std::optional<std::string> bytes = call.recall ? call.recall(readingKey(options)) : std::nullopt;
  if (!bytes) return std::nullopt;
  std::string format;
  Schema columns;
  std::vector<Argument> settings;
  Archive archive = Archive::loadFrom(*bytes);
  persistReading(archive, format, settings, columns, call.place);
  for (Argument& setting : settings) options.supply(setting.name, std::move(setting.value));
  return Inference{&formatNamed(call, format), std::move(columns)};
}

}  // namespace nostos
