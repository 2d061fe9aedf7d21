#include "connectors/kit/text_input.h"
#include "nostos/text.h"
#include "runtime/bad_values.h"

namespace nostos {
namespace {

bool endsInSpoiledRow(const Decoded& out) {
  return !out.malformed.empty() && out.malformed.back().column && out.malformed.back().rowsBefore == out.rows;
}

void listRecord(Decoded& out, std::string_view text, std::string reason) {
  constexpr std::size_t kMostTextKept = 1000;
  MalformedRecord& record = out.malformed.emplace_back(MalformedRecord{.rowsBefore = out.rows, .position = out.lines});
  if (!out.settings->describesMalformed && !out.lostTrack && out.malformed.size() > 1) return;
  record.text = isUtf8(text) && text.size() <= kMostTextKept ? std::string(text) : excerpt(text, kMostTextKept);
  record.reason = std::move(reason);
}

}  // namespace

Decoded::Decoded(const DecodeSettings& decodeSettings) : settings(&decodeSettings) {
  columns.reserve(settings->schema.size());
  for (const Field& field : settings->schema) columns.emplace_back(field.type);
}

void Decoded::reject(std::string_view text, std::string reason) {
  while (endsInSpoiledRow(*this)) malformed.pop_back();
  listRecord(*this, text, std::move(reason));
}

bool Decoded::spoil(std::size_t column, std::string_view text, std::string reason) {
  if (!settings->allowsBad(column)) {
    rejectPartRow(text, std::move(reason));
    return false;
  }
  Column& values = columns[column];
  if (values.size() == rows) values.appendNull();
  values.setNull(rows);
  values.nulls[rows] = kBadValue;
  const bool isListed = endsInSpoiledRow(*this);
  listRecord(*this, text, std::move(reason));
  malformed.back().column = column;
  malformed.back().isListedBefore = isListed;
  return true;
}

void Decoded::rejectPartRow(std::string_view text, std::string reason) {
  for (Column& column : columns) {
    if (column.size() > rows) column.truncate(rows);
  }
  reject(text, std::move(reason));
}

void Decoded::abandon(std::string_view text, std::string reason) {
  lostTrack = true;
  reject(text, std::move(reason));
}

bool Decoded::finishRow(std::string_view text) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!settings->used[i]) continue;
    if (columns[i].size() == rows) columns[i].appendNull();
    if (i != settings->startColumn || !columns[i].isNull(rows)) continue;
    rejectPartRow(text, missingTimeProblem(settings->schema[i].name));
    return false;
  }
  ++rows;
  return true;
}

void Decoded::clear() {
  for (Column& column : columns) column.truncate(0);
  malformed.clear();
  rows = lines = nullMarkers = 0;
  lostTrack = false;
}

}  // namespace nostos
