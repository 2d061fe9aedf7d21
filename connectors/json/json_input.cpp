// JSON objects, their members matched to columns by dotted name.
#include <absl/strings/ascii.h>

#include "connectors/json/json_format.h"
#include "connectors/json/json_layouts.h"
#include "connectors/json/json_paths.h"
#include "connectors/json/json_records.h"
#include "connectors/kit/input_limits.h"
#include "connectors/kit/text_input.h"
#include "nostos/text.h"

namespace nostos {
namespace {

class JsonDecoder : public LineDecoder {
 public:
  JsonDecoder(const ValueReader& values, const std::string& unnest, const DecodeSettings& settings)
      : values_(values), paths_(values, unnest, settings) {
    for (std::size_t column = 0; column < settings.schema.size(); ++column) {
      if (!settings.used[column]) continue;
      const std::string name = lowerCase(settings.schema[column].name);
      members_[name].column = column;
      for (std::size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
        members_[name.substr(0, dot)].holdsColumns = true;
      }
    }
  }

  std::size_t decode(std::string_view bytes, std::size_t stop, bool last, Decoded& out) const final {
    constexpr std::size_t kWorthALayout = 2048;
    stop = std::min(stop, bytes.size());
    if (stop < kWorthALayout || paths_.isNeeded() || values_.hasNumericMarker)
      return decodeEach(bytes, stop, last, out);
    JsonLayouts layouts(members_, values_, out);
    std::size_t at = 0;
    while (!out.stopped() && (at = layouts.read(bytes, at, stop)) < stop) {
      const std::size_t rows = out.rows;
      const std::string_view record = bytes.substr(at, decodeEach(bytes.substr(at), 1, last, out));
      if (record.empty()) break;
      if (out.rows > rows && endsForCertain(record)) layouts.learn(record);
      at += record.size();
    }
    return at;
  }

  void decodeMessage(std::string_view bytes, Decoded& out) const override {
    dropRegistryPrefix(bytes);
    decodeLine(bytes, out);
    ++out.lines;
  }

 protected:
  /// As `decode`, with each record parsed by itself.
  virtual std::size_t decodeEach(std::string_view bytes, std::size_t stop, bool last, Decoded& out) const {
    return LineDecoder::decode(bytes, stop, last, out);
  }
  /// Whether no byte that follows could belong to the record.
  virtual bool endsForCertain(std::string_view record) const { return record.ends_with('\n'); }

  /// One pass over the members serves nearly every object. What it cannot take goes the general way.
  void decodeLine(std::string_view text, Decoded& out) const final {
    std::string problem;
    std::string path;
    const std::optional<simdjson::dom::object> object = parseObject(text, problem);
    if (!object) return out.reject(text, std::move(problem));
    const std::uint64_t markers = out.nullMarkers;
    if (!paths_.isNeeded() && appendMembers(*object, path, out)) {
      out.finishRow(text);
      return;
    }
    for (Column& column : out.columns) {
      if (column.size() > out.rows) column.truncate(out.rows);
    }
    out.nullMarkers = markers;
    paths_.appendRows(*object, text, out);
  }

 private:
  bool appendMembers(simdjson::dom::object object, std::string& path, Decoded& out) const {
    const std::size_t prefix = path.size();
    for (const auto [key, value] : object) {
      path.resize(prefix);
      for (const char c : key) path += absl::ascii_tolower(c);
      const auto found = members_.find(path);
      if (found == members_.end()) continue;
      if (const std::optional<std::size_t> column = found->second.column) {
        Mismatch mismatch;
        if (out.columns[*column].size() > out.rows ||
            !appendJsonValue(values_, out, out.columns[*column], value, mismatch))
          return false;
      }
      if (!found->second.holdsColumns || !value.is_object()) continue;
      path += '.';
      if (!appendMembers(value.get_object().value_unsafe(), path, out)) return false;
    }
    return true;
  }

  ValueReader values_;
  JsonPaths paths_;
  JsonMembers members_;
};

/// Finds each object by its braces, so that an array of any length is never held whole.
class JsonArrayDecoder final : public JsonDecoder {
 public:
  using JsonDecoder::JsonDecoder;

  /// Otherwise the objects only follow each other.
  bool isArray = false;

  bool endsForCertain(std::string_view /*record*/) const override { return true; }

  std::size_t decodeEach(std::string_view bytes, std::size_t stop, bool last, Decoded& out) const override {
    std::size_t at = 0;
    while (at < std::min(stop, bytes.size()) && !out.stopped()) {
      const JsonRecord record = jsonRecordAt(bytes, at);
      if (record.end == std::string_view::npos && !last) break;
      const std::string_view text = bytes.substr(record.begin, record.end - record.begin);
      out.lines += std::ranges::count(bytes.substr(at, record.begin - at), '\n');
      if (text.size() > kMaxRecordBytes || record.begin - at > kMaxRecordBytes) {
        out.abandon(text, overlongProblem());
      } else if (!text.empty()) {
        decodeLine(text, out);
      } else if (isArray && bytes.find(']', at) == std::string_view::npos) {
        out.abandon({}, "the array has no closing ']', so the input may be cut short");
      }
      out.lines += std::ranges::count(text, '\n');
      at = record.begin + text.size();
    }
    return at;
  }

  std::size_t wholeRecords(std::string_view bytes) const override {
    std::size_t whole = 0;
    for (std::size_t end = 0; (end = jsonRecordAt(bytes, whole).end) != std::string_view::npos;) whole = end;
    return whole;
  }

  std::size_t guessBoundary(std::string_view bytes) const override {
    for (std::size_t brace = bytes.find('}'); brace != std::string_view::npos; brace = bytes.find('}', brace + 1)) {
      const std::size_t next = bytes.find_first_not_of(" \t\r\n,", brace + 1);
      if (next != std::string_view::npos && bytes[next] == '{') return brace + 1;
    }
    return std::string_view::npos;
  }
};

struct JsonInput final : InputFormat {
  std::optional<Opening> open(std::string_view head, bool last, const DecodeSettings& settings) const override {
    std::optional<Opening> opening = openText(head, last);
    if (!opening || !opening->problem.empty()) return opening;
    const std::optional<JsonLayout> layout = jsonLayoutOf(head.substr(opening->bytes), last);
    if (!layout) return std::nullopt;
    // In a feed with declared columns a lone brace is one bad line, which must not swallow the good ones.
    if (layout == JsonLayout::Array ||
        (layout == JsonLayout::Spread && (values.typesInferred || settings.stopsAtMalformed))) {
      const auto decoder = std::make_shared<JsonArrayDecoder>(values, unnest, settings);
      decoder->isArray = layout == JsonLayout::Array;
      opening->decoder = decoder;
    } else {
      opening->decoder = std::make_shared<JsonDecoder>(values, unnest, settings);
    }
    return opening;
  }

  ValueReader values;
  std::string unnest;
};

}  // namespace

std::shared_ptr<const InputFormat> bindJsonInput(Options& options, const Schema& /*schema*/,
                                                 const ValueReader& values) {
  auto input = std::make_shared<JsonInput>();
  input->values = values;
  input->unnest = options.text("unnest");
  options.flag("quotedNumbers", true);
  return input;
}

}  // namespace nostos
