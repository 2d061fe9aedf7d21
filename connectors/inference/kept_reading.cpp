#include "connectors/inference/kept_reading.h"

#include <set>

namespace nostos {
namespace {

/// Everything that the plan says and that inference could depend on.
std::string readingKey(const Options& options) {
  static const std::set<std::string> kTuning{"source",  "follow",   "lateness",    "strictlyincreasing",
                                             "maxjump", "validate", "idletimeout", "onerror"};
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

void persistReading(Archive& archive, Format& format, std::vector<Argument>& settings, Schema& columns,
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

InferredReading readingOf(const Options& options, Format format) {
  InferredReading reading{readingKey(options)};
  std::vector<Argument> settings = options.supplied();
  Schema columns = options.inferredColumns;
  Archive archive = Archive::saveTo(reading.bytes);
  persistReading(archive, format, settings, columns, {});
  return reading;
}

std::optional<Format> recallReading(Options& options) {
  const Call& call = options.call();
  const std::optional<std::string> bytes = call.recall ? call.recall(readingKey(options)) : std::nullopt;
  if (!bytes) return std::nullopt;
  Format format{};
  std::vector<Argument> settings;
  Archive archive = Archive::loadFrom(*bytes);
  persistReading(archive, format, settings, options.inferredColumns, call.place);
  for (Argument& setting : settings) options.supply(setting.name, std::move(setting.value));
  return format;
}

}  // namespace nostos
