#include "connectors/sources/joined_time.h"

#include "connectors/kit/text_input.h"
#include "nostos/text.h"

namespace nostos {
namespace {

struct TimeParts {
  std::size_t date;
  std::size_t time;
  TimeReader times;
};

class JoinedTimeDecoder final : public Decoder {
 public:
  JoinedTimeDecoder(TimeParts parts, DecodeSettings asText, std::shared_ptr<const Decoder> inner)
      : parts_(std::move(parts)), asText_(std::move(asText)), inner_(std::move(inner)) {}

  std::size_t decode(std::string_view bytes, std::size_t stop, bool last, Decoded& out) const override {
    Decoded texts(asText_);
    const std::size_t taken = inner_->decode(bytes, stop, last, texts);
    if (append(texts, out).empty()) return taken;
    // Only a record on its own shows which line and text a bad time belongs to.
    std::size_t at = 0;
    for (std::size_t length = 1; at < taken && length > 0 && !out.stopped(); at += length) {
      texts.clear();
      length = inner_->decode(bytes.substr(at), 1, last, texts);
      std::string problem = append(texts, out);
      if (problem.empty()) continue;
      const std::string_view record = bytes.substr(at, length);
      out.reject(record.substr(0, record.find_last_not_of("\r\n") + 1), std::move(problem));
      out.lines += texts.lines;
    }
    return at;
  }

  std::size_t wholeRecords(std::string_view bytes) const override { return inner_->wholeRecords(bytes); }
  std::size_t guessBoundary(std::string_view bytes) const override { return inner_->guessBoundary(bytes); }
  bool isBeyondRepair(std::string_view bytes) const override { return inner_->isBeyondRepair(bytes); }

 private:
  /// If a time cannot be read it appends nothing, and returns the problem.
  std::string append(Decoded& texts, Decoded& out) const {
    Column starts(Type::Timestamp);
    Column days(Type::Timestamp);
    const bool givesDays = out.settings->used[parts_.date] && out.columns[parts_.date].type == Type::Timestamp;
    std::string text;
    Mismatch mismatch;
    for (std::size_t row = 0; row < texts.rows; ++row) {
      const std::string_view date = trimmed(texts.columns[parts_.date].text(row));
      const std::string_view time = trimmed(texts.columns[parts_.time].text(row));
      if (date.empty() || time.empty())
        return missingTimeProblem(asText_.schema[date.empty() ? parts_.date : parts_.time].name);
      const std::optional<Time> start = parts_.times.fromText(text.assign(date).append(1, ' ').append(time), mismatch);
      if (!start) return valueProblem(asText_.schema[parts_.time].name, mismatch.expected, text, mismatch.hint);
      starts.appendInteger(*start);
      if (givesDays) days.appendInteger(parts_.times.midnightOf(text).value_or(*start));
    }
    for (std::size_t i = 0; i < out.columns.size() && texts.rows > 0; ++i) {
      const Column& values = i == parts_.time ? starts : i == parts_.date && givesDays ? days : texts.columns[i];
      if (out.settings->used[i]) out.columns[i].appendRange(values, 0, texts.rows);
    }
    for (MalformedRecord& record : texts.malformed) {
      record.rowsBefore += out.rows;
      record.position += out.lines;
      out.malformed.push_back(std::move(record));
    }
    out.rows += texts.rows;
    out.lines += texts.lines;
    out.nullMarkers += texts.nullMarkers;
    out.lostTrack = texts.lostTrack;
    return {};
  }

  TimeParts parts_;
  DecodeSettings asText_;
  std::shared_ptr<const Decoder> inner_;
};

struct JoinedTimeInput final : InputFormat {
  JoinedTimeInput(std::shared_ptr<const InputFormat> format, TimeParts columns)
      : inner(std::move(format)), parts(std::move(columns)) {}

  std::optional<Opening> open(std::string_view head, bool last, const DecodeSettings& settings) const override {
    DecodeSettings asText = settings;
    asText.schema[parts.time].type = asText.schema[parts.date].type = Type::String;
    asText.used[parts.date] = asText.used[parts.time] = true;
    if (!asText.mayBeBad.empty()) asText.mayBeBad[parts.date] = false;
    asText.filter = nullptr;
    std::optional<Opening> opening = inner->open(head, last, asText);
    if (opening && opening->decoder)
      opening->decoder = std::make_shared<JoinedTimeDecoder>(parts, std::move(asText), opening->decoder);
    return opening;
  }

  std::shared_ptr<const InputFormat> inner;
  TimeParts parts;
};

}  // namespace

std::shared_ptr<const InputFormat> withJoinedTime(std::shared_ptr<const InputFormat> inner, std::size_t dateColumn,
                                                  std::size_t timeColumn, TimeReader times) {
  return std::make_shared<JoinedTimeInput>(std::move(inner), TimeParts{dateColumn, timeColumn, std::move(times)});
}

}  // namespace nostos
