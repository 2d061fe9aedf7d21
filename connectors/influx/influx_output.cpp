#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "connectors/influx/influx_format.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// The protocol has no way to write a line break, so that becomes a backslash and a letter.
void appendEscaped(std::string_view text, std::string_view special, std::string& out) {
  for (const char character : text) {
    if (character == '\n' || character == '\r') {
      out += character == '\n' ? "\\n" : "\\r";
      continue;
    }
    if (character == '\\' || special.find(character) != std::string_view::npos) out += '\\';
    out += character;
  }
}

class InfluxEncoder final : public Encoder {
 public:
  InfluxEncoder(Options& options, const StreamInfo& stream)
      : measurement_(options.text("measurement", options.call().statementName)), isTable_(stream.isTable) {
    const Schema& schema = stream.schema;
    const Literal* given = options.find("tags");
    ColumnSet isTag(schema.size());
    for (const Literal& name : given != nullptr ? given->asList() : std::vector<Literal>()) {
      if (!name.asString().empty()) isTag[findColumn(schema, name)] = true;
    }
    const std::vector<std::string> names = columnHeaders(schema);
    for (std::size_t i = 0; i < schema.size(); ++i) {
      const bool isText = schema[i].type == Type::String;
      if (isText && sameName(names[i], "measurement") && !options.isGiven("measurement")) {
        measurementColumn_ = i;
      } else if (schema[i].type == Type::Timestamp &&
                 (sameName(names[i], "time") || (schema[i].isEventTime && !timeColumn_))) {
        timeColumn_ = i;
      } else {
        Key& key = (isTag[i] || (isText && given == nullptr) ? tags_ : fields_).emplace_back(Key{.column = i});
        appendEscaped(names[i], ",= ", key.text);
      }
    }
    if (fields_.empty())
      options.call().fail("line protocol needs a field, but every column is a tag or the time; set tags");
    std::ranges::sort(tags_, {}, &Key::text);
  }

  void appendMessage(const Batch& batch, std::size_t row, std::string& out) override {
    std::string_view measurement = measurementColumn_ && !batch.column(*measurementColumn_).isNull(row)
                                       ? batch.column(*measurementColumn_).text(row)
                                       : "";
    if (measurement.empty()) measurement = measurement_;
    // A line that begins so would be a comment.
    if (measurement.starts_with('#')) out += '\\';
    appendEscaped(measurement, ", ", out);
    for (const Key& tag : tags_) appendTag(tag, batch.column(tag.column), row, out);
    char separator = ' ';
    for (const Key& field : fields_) {
      const Column& column = batch.column(field.column);
      if (column.isNull(row) || (column.type == Type::Double && !std::isfinite(column.real(row)))) continue;
      (out += std::exchange(separator, ',')).append(field.text) += '=';
      appendField(column, row, out);
    }
    if (separator == ' ')
      throw DataError(
          "line protocol cannot hold a row whose fields are all null, NaN or infinite; leave it out with WHERE");
    if (timeColumn_ && !batch.column(*timeColumn_).isNull(row)) {
      fmt::format_to(std::back_inserter(out), " {}", batch.column(*timeColumn_).integer(row));
    } else if (!isTable_) {
      fmt::format_to(std::back_inserter(out), " {}", batch.start(row));
    }
  }

 private:
  struct Key {
    std::string text{};
    std::size_t column;
  };

  static void appendPlain(const Column& column, std::size_t row, std::string& out) {
    if (column.type == Type::Boolean) {
      out += column.integer(row) != 0 ? "true" : "false";
    } else {
      out += column.type == Type::Double ? fmt::to_string(column.real(row)) : fmt::to_string(column.integer(row));
    }
  }

  static void appendTag(const Key& tag, const Column& column, std::size_t row, std::string& out) {
    const bool isText = column.type == Type::String;
    if (column.isNull(row) || (isText && column.text(row).empty())) return;
    (out += ',').append(tag.text) += '=';
    if (isText) return appendEscaped(column.text(row), ",= ", out);
    appendPlain(column, row, out);
  }

  static void appendField(const Column& column, std::size_t row, std::string& out) {
    if (column.type == Type::String) {
      appendEscaped(column.text(row), "\"", out += '"');
      out += '"';
      return;
    }
    appendPlain(column, row, out);
    if (column.type != Type::Boolean && column.type != Type::Double) out += 'i';
  }

  std::string measurement_;
  bool isTable_;
  std::optional<std::size_t> measurementColumn_;
  std::optional<std::size_t> timeColumn_;
  std::vector<Key> tags_;
  std::vector<Key> fields_;
};

}  // namespace

EncoderFactory bindInfluxOutput(Options& options, const StreamInfo& stream, bool intervals) {
  if (intervals)
    options.get("intervals").fail("a point has one time; TIMESTAMPTOPAYLOAD makes columns of the interval");
  return
      [encoder = InfluxEncoder(options, stream)](const TextStyle&) { return std::make_unique<InfluxEncoder>(encoder); };
}

}  // namespace nostos
