#include "connectors/csv/csv_record.h"

#include "connectors/csv/line_scan.h"
#include "connectors/kit/input_limits.h"
#include "connectors/kit/text_input.h"
#include "nostos/text.h"

namespace nostos {
namespace {

using State = CsvRecord::State;

std::size_t pastSpaces(std::string_view bytes, std::size_t at, char delimiter) {
  while (delimiter != ' ' && at < bytes.size() && bytes[at] == ' ') ++at;
  return at;
}

/// Moves `at` from an opening quote to just after the closing one.
State passQuotes(std::string_view bytes, std::size_t limit, bool last, std::size_t& at, std::size_t& lines) {
  for (++at; at < bytes.size(); ++at) {
    if (at > limit) return State::BadQuote;
    if (bytes[at] == '"') {
      ++at;
      if (at == bytes.size() || bytes[at] != '"') return State::Whole;
    } else if (lineBreakAt(bytes, at) == 1 && ++lines > kMaxLinesInRecord) {
      return State::BadQuote;
    }
  }
  return last || at > limit ? State::BadQuote : State::Incomplete;
}

/// Each field but the first begins one byte after the end of the one before, and so with the rest of the spaces.
void splitAtSpaces(std::string_view line, char delimiter, std::vector<std::string_view>& fields) {
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  const auto endsField = [&](std::size_t at) {
    if (line[at] != ' ') return line[at] == '\t';
    return delimiter == kSpaces || line[at + 1] == ' ' || line[at + 1] == '\t';
  };
  for (std::size_t begin = 0, end = 0; begin == 0 || end < line.size(); begin = end + 1) {
    end = std::min(line.find_first_not_of(" \t", begin), line.size());
    if (end < line.size() && line[end] == '"') end = std::min(line.find('"', end + 1), line.size());
    while (end < line.size() && !endsField(end)) ++end;
    fields.push_back(line.substr(begin, end - begin));
  }
}

}  // namespace

State CsvRecord::split(std::string_view bytes, std::size_t from, char delimiter, bool last) {
  bytes = withoutHalfLineBreak(bytes, last);
  if (isRunOfSpaces(delimiter)) {
    fields.clear();
    lines = 1;
    end = findLineBreak(bytes, from);
    next = end + lineBreakAt(bytes, end);
    if (end == bytes.size() && !last) return State::Incomplete;
    splitAtSpaces(bytes.substr(from, end - from), delimiter, fields);
    const auto isBroken = [](std::string_view field) {
      return isQuoted(field) && (trimmed(field).size() < 2 || !field.ends_with('"'));
    };
    return std::ranges::any_of(fields, isBroken) ? State::BadQuote : State::Whole;
  }
  const auto endsField = [&](std::size_t at) {
    return at == bytes.size() || bytes[at] == delimiter || bytes[at] == '\n' || bytes[at] == '\r';
  };
  const std::size_t limit = from + kMaxRecordBytes;
  fields.clear();
  lines = 1;
  State state = State::Whole;
  for (std::size_t begin = from;; begin = end + 1) {
    end = pastSpaces(bytes, begin, delimiter);
    if (end < bytes.size() && bytes[end] == '"') {
      state = passQuotes(bytes, limit, last, end, lines);
      if (state != State::Whole) break;
      end = pastSpaces(bytes, end, delimiter);
      if (!endsField(end)) state = State::BadQuote;
    }
    while (!endsField(end)) ++end;
    if (lines > 1 && end > limit) state = State::BadQuote;
    fields.push_back(bytes.substr(begin, end - begin));
    if (state != State::Whole || end == bytes.size() || bytes[end] != delimiter) break;
  }
  if (state == State::BadQuote) {
    end = findLineBreak(bytes, from);
    lines = 1;
  }
  next = end + lineBreakAt(bytes, end);
  return end == bytes.size() && !last ? State::Incomplete : state;
}

State CsvRecord::splitPadded(std::string_view bytes, std::size_t from, char delimiter, bool last, std::size_t wanted) {
  RecordTable table{nullptr, wanted, 1};
  cells_.resize(table.stride());
  table.cells = cells_.data();
  if (!isRunOfSpaces(delimiter))
    next = scanLines(withoutHalfLineBreak(bytes, last), from, bytes.size(), delimiter, table);
  if (table.size == 0) return split(bytes, from, delimiter, last);
  fields.resize(std::min<std::size_t>(wanted, table.fieldCount(0)));
  for (std::size_t i = 0; i < fields.size(); from = cells_[++i] + 1)
    fields[i] = {bytes.data() + from, cells_[i + 1] - from};
  end = table.end(0);
  lines = 1;
  return State::Whole;
}

bool isQuoted(std::string_view field) {
  const std::size_t first = field.find_first_not_of(' ');
  return first != std::string_view::npos && field[first] == '"';
}

std::string_view unquoted(std::string_view field, std::string& scratch) {
  if (field.empty() || field[0] > '"' || !isQuoted(field)) return field;
  field = trimmed(field);
  field = field.substr(1, field.size() - 2);
  if (field.find('"') == std::string_view::npos) return field;
  scratch.clear();
  for (std::size_t at = 0; at < field.size(); at += field[at] == '"' ? 2 : 1) scratch += field[at];
  return scratch;
}

bool isBlank(std::string_view fields, char delimiter) {
  for (std::size_t at = 0; at < fields.size(); ++at) {
    if (fields[at] == delimiter || fields[at] == ' ' || fields[at] == '\t') continue;
    if (fields.substr(at, 2) != "\"\"" || fields.substr(at + 2, 1) == "\"") return false;
    ++at;
  }
  return true;
}

}  // namespace nostos
