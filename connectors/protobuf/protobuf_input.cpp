// Protobuf messages, from the wire straight into columns.
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>

#include "connectors/kit/fast_fields.h"
#include "connectors/kit/input_limits.h"
#include "connectors/kit/text_input.h"
#include "connectors/protobuf/field_finder.h"
#include "connectors/protobuf/protobuf_format.h"
#include "connectors/protobuf/repeated_field.h"
#include "nostos/options.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// What the length before a message says.
struct Frame {
  enum class State : std::uint8_t { Whole, Incomplete, Invalid };
  State state;
  std::size_t begin;
  std::size_t end;
};

Frame frameAt(std::string_view bytes, std::size_t at) {
  std::size_t begin = at;
  std::uint64_t length = 0;
  const bool ends = readVarint(bytes.data(), begin, bytes.size(), length);
  if (length > kMaxRecordBytes || (!ends && begin - at == kMaxVarintBytes))
    return {Frame::State::Invalid, begin, begin};
  return {ends && begin + length <= bytes.size() ? Frame::State::Whole : Frame::State::Incomplete, begin,
          begin + length};
}

/// An absent field's is 0, and a double's is its bits. An unsigned one above the range of a Long comes out negative.
std::int64_t wholeNumberAt(std::string_view message, Slot slot, ProtoKind kind) {
  using enum ProtoKind;
  if (slot.offset == 0) return 0;
  const char* value = message.data() + slot.offset;
  if (kind == Fixed32) return loadWord<std::uint32_t>(value);
  if (kind == Fixed64 || kind == SFixed64 || kind == Double) return loadWord<std::int64_t>(value);
  if (kind == SFixed32) return loadWord<std::int32_t>(value);
  std::size_t at = 0;
  std::uint64_t bits = 0;
  readVarint(value, at, slot.length, bits);
  if (kind == Bool) return bits != 0 ? 1 : 0;
  if (kind == Int32 || kind == Enum) return static_cast<std::int32_t>(bits);
  if (kind == UInt32 || kind == SInt32) bits = static_cast<std::uint32_t>(bits);
  return static_cast<std::int64_t>(kind == SInt32 || kind == SInt64 ? (bits >> 1) ^ (0 - (bits & 1)) : bits);
}

/// After the registry's prefix comes the type's path within its file: a count and that many numbers, in zigzag form.
std::string_view withoutRegistryFraming(std::string_view message) {
  std::string_view rest = message;
  std::size_t at = 0;
  std::uint64_t count = 0;
  if (!dropRegistryPrefix(rest) || !readVarint(rest.data(), at, rest.size(), count)) return message;
  for (std::uint64_t index = 0; count >= 2; count -= 2) {
    if (!readVarint(rest.data(), at, rest.size(), index)) return message;
  }
  return rest.substr(at);
}

bool canHold(Type type, const ProtoField& field) {
  if (field.kind == ProtoKind::String || type == field.columnType()) return true;
  if (field.isWholeNumber()) return isNumeric(type) || type == Type::Timestamp;
  if (field.kind == ProtoKind::Bool || field.kind == ProtoKind::Enum) return isIntegral(type);
  return field.columnType() == Type::Double && type == Type::Timestamp;
}

struct ProtobufInput final : InputFormat {
  MessageShape shape;
  std::vector<std::size_t> fieldOfColumn;
  ValueReader values;

  std::optional<Opening> open(std::string_view head, bool last, const DecodeSettings& settings) const override;
};

class ProtobufDecoder final : public Decoder {
 public:
  ProtobufDecoder(const ProtobufInput& input, const DecodeSettings& settings)
      : values_(input.values), search_(input.shape, usedFields(input, settings)) {
    for (std::size_t column = 0; column < settings.schema.size(); ++column) {
      if (!settings.used[column]) continue;
      const ProtoField& field = input.shape.fields[input.fieldOfColumn[column]];
      const Type type = settings.schema[column].type;
      Wanted wanted{column, input.fieldOfColumn[column], field.kind};
      if ((field.isWholeNumber() || field.kind == ProtoKind::Bool) && type != Type::Double) {
        wanted.scale = type == Type::Timestamp ? values_.times.unit() : 1;
        wanted.greatest = type == Type::Timestamp ? kMaxTime / wanted.scale
                          : field.isUnsigned64()  ? INT64_MAX
                                                  : UINT64_MAX;
      } else if (field.kind == ProtoKind::Double && type == Type::Double) {
        wanted.scale = 1;
        wanted.greatest = UINT64_MAX;
      }
      readsOnlyNumbers_ = readsOnlyNumbers_ && wanted.scale != 0;
      wanted_.push_back(wanted);
    }
    if (input.shape.unnested != 0) readsOnlyNumbers_ = false;
  }

  std::size_t decode(std::string_view bytes, std::size_t stop, bool last, Decoded& out) const override {
    FieldFinder finder(search_);
    stop = std::min(stop, bytes.size());
    std::size_t at = 0;
    for (; at < stop && !out.stopped(); ++out.lines) {
      const Frame frame = frameAt(bytes, at);
      if (const std::size_t count = appendAlike(bytes, at, frame, stop, finder, out); count > 0) {
        at += count * (frame.end - at);
        out.lines += count - 1;
        continue;
      }
      if (frame.state == Frame::State::Invalid) {
        out.abandon(
            bytes.substr(at, frame.begin - at),
            fmt::format("expected a message's length as a varint, within the limit of {} MiB", kMaxRecordBytes >> 20));
      } else if (frame.state == Frame::State::Whole) {
        if (at == 0) reserveRows(out, std::min<std::size_t>(stop / frame.end * 9 / 8, 1 << 14));
        appendRows(bytes.substr(frame.begin, frame.end - frame.begin), finder, frame.end + 4 * (frame.end - at) < stop,
                   out);
      } else if (last) {
        out.reject(bytes.substr(frame.begin),
                   fmt::format("the message is truncated: the input ends {} bytes into it", bytes.size() - at));
      } else {
        break;
      }
      at = frame.state == Frame::State::Whole ? frame.end : bytes.size();
    }
    return at;
  }

  void decodeMessage(std::string_view bytes, Decoded& out) const override {
    FieldFinder finder(search_);
    appendRows(withoutRegistryFraming(bytes), finder, false, out);
    ++out.lines;
  }

  std::size_t wholeRecords(std::string_view bytes) const override {
    std::size_t at = 0;
    for (Frame frame{}; (frame = frameAt(bytes, at)).state == Frame::State::Whole;) at = frame.end;
    return at;
  }

  bool isBeyondRepair(std::string_view bytes) const override {
    return frameAt(bytes, 0).state == Frame::State::Invalid;
  }

  std::size_t guessBoundary(std::string_view bytes) const override {
    constexpr std::size_t kPlacesTried = 16384;
    constexpr int kMessagesChecked = 4;
    for (std::size_t place = 1; place < std::min(bytes.size(), kPlacesTried); ++place) {
      int checked = 0;
      for (std::size_t at = place; checked < kMessagesChecked; ++checked) {
        const Frame frame = frameAt(bytes, at);
        if (frame.state != Frame::State::Whole ||
            !search_.isPlausible(bytes.substr(frame.begin, frame.end - frame.begin)))
          break;
        at = frame.end;
      }
      if (checked == kMessagesChecked) return place;
    }
    return std::string_view::npos;
  }

 private:
  struct Wanted {
    std::size_t column;
    std::size_t field;
    ProtoKind kind;
    /// If not zero, a number from 0 to `greatest` only needs multiplying by this.
    std::int64_t scale = 0;
    std::uint64_t greatest = 0;
  };

  static std::vector<std::size_t> usedFields(const ProtobufInput& input, const DecodeSettings& settings) {
    std::vector<std::size_t> used;
    for (std::size_t column = 0; column < settings.schema.size(); ++column) {
      if (settings.used[column]) used.push_back(input.fieldOfColumn[column]);
    }
    return used;
  }

  void reserveRows(Decoded& out, std::size_t rows) const {
    for (const Wanted& wanted : wanted_) out.columns[wanted.column].words.reserve(rows);
  }

  /// Appends a run of messages with one layout, a column at a time, and returns how many. It appends none if any value
  /// needs more care.
  std::size_t appendAlike(std::string_view bytes, std::size_t at, const Frame& first, std::size_t stop,
                          FieldFinder& finder, Decoded& out) const {
    constexpr std::size_t kLongestRun = 64;
    if (!readsOnlyNumbers_ || first.state != Frame::State::Whole || first.begin - at > 2) return 0;
    const std::size_t stride = first.end - at;
    const std::size_t size = first.end - first.begin;
    const std::size_t prefix = first.begin - at;
    const char* message = bytes.data() + first.begin;
    std::size_t count = 0;
    for (std::size_t next = at; count < kLongestRun && next < stop && next + stride <= bytes.size();
         ++count, next += stride) {
      const bool sameLength = bytes[next] == bytes[at] && bytes[next + prefix - 1] == bytes[at + prefix - 1];
      if (!sameLength || !finder.isKnown({bytes.data() + next + prefix, size})) break;
      // A run that cannot be taken is not measured again for each of its messages.
      if (count == 0 && !hasAllWanted(finder.find({message, size}, false))) return 0;
    }
    if (count == 0) return 0;
    const Slot* slots = finder.find({message, size}, false);
    for (const Wanted& wanted : wanted_) {
      Buffer<std::int64_t>& words = out.columns[wanted.column].words;
      words.reserve(out.rows + count);
      if (!readRun(message, stride, slots[wanted.field], wanted, {words.end(), count})) return 0;
    }
    out.rows += count;
    for (const Wanted& wanted : wanted_) {
      Column& column = out.columns[wanted.column];
      column.words.resize(out.rows);
      if (column.hasNulls()) column.nulls.resize(out.rows, 0);
    }
    return count;
  }

  bool hasAllWanted(const Slot* slots) const {
    return std::ranges::all_of(wanted_, [&](const Wanted& wanted) { return slots[wanted.field].offset != 0; });
  }

  static bool readRun(const char* message, std::size_t stride, Slot slot, const Wanted& wanted,
                      std::span<std::int64_t> words) {
    const auto readAll = [&, scale = static_cast<std::uint64_t>(wanted.scale), greatest = wanted.greatest](auto read) {
      bool inRange = true;
      for (std::int64_t& word : words) {
        const auto number = static_cast<std::uint64_t>(read(message));
        inRange &= number <= greatest;
        word = static_cast<std::int64_t>(number * scale);
        message += stride;
      }
      return inRange;
    };
    if (wanted.kind == ProtoKind::Fixed32)
      return readAll([=](const char* at) { return loadWord<std::uint32_t>(at + slot.offset); });
    if (wanted.kind == ProtoKind::Fixed64 || wanted.kind == ProtoKind::Double)
      return readAll([=](const char* at) { return loadWord<std::uint64_t>(at + slot.offset); });
    if (wanted.kind == ProtoKind::Bool && slot.length == 1)
      return readAll([=](const char* at) { return at[slot.offset] != 0; });
    return readAll([&](const char* at) { return wholeNumberAt({at, slot.offset + slot.length}, slot, wanted.kind); });
  }

  void appendRows(std::string_view message, FieldFinder& finder, bool moreFollow, Decoded& out) const {
    if (search_.shape().unnested == 0) return appendRow(message, finder, moreFollow, out);
    std::optional<SplitMessage> split = splitAtUnnested(search_.shape(), message);
    if (!split) return out.reject(message, fmt::format("expected a {} message", search_.shape().typeName));
    if (split->outer.size() * split->elements.size() > kMaxUnnestedBytes) return out.reject(message, unnestedProblem());
    std::string& bytes = split->outer;
    const std::size_t outerSize = bytes.size();
    for (const std::string& element : split->elements) {
      bytes.replace(outerSize, std::string::npos, element).append(kPadding, '\0');
      appendRow({bytes.data(), bytes.size() - kPadding}, finder, moreFollow, out);
      if (out.stopped()) return;
    }
  }

  void appendRow(std::string_view message, FieldFinder& finder, bool moreFollow, Decoded& out) const {
    const Slot* slots = finder.find(message, moreFollow);
    if (slots == nullptr) return out.reject(message, finder.problem());
    for (const Wanted& wanted : wanted_) {
      if (const Slot slot = slots[wanted.field]; wanted.scale != 0 && slot.offset != 0) {
        const std::int64_t number = wholeNumberAt(message, slot, wanted.kind);
        if (static_cast<std::uint64_t>(number) <= wanted.greatest) {
          out.columns[wanted.column].appendInteger(number * wanted.scale);
          continue;
        }
      }
      if (!appendAnyValue(message, slots, wanted, out)) return;
    }
    ++out.rows;
  }

  /// False if it has rejected the message.
  bool appendAnyValue(std::string_view message, const Slot* slots, const Wanted& wanted, Decoded& out) const {
    const ProtoField& field = search_.shape().fields[wanted.field];
    Column& column = out.columns[wanted.column];
    Mismatch mismatch;
    std::string shown;
    if (slots[wanted.field].offset == 0 && (field.hasPresence || slots[field.parent].offset == 0)) {
      column.appendNull();
    } else if (!convert(message, slots + wanted.field, field, out, column, mismatch, shown)) {
      return out.spoil(wanted.column, message, valueProblem(field.name, mismatch.expected, shown, mismatch.hint));
    }
    if (wanted.column != out.settings->startColumn || !column.isNull(out.rows)) return true;
    out.rejectPartRow(message, missingTimeProblem(field.name));
    return false;
  }

  /// On a mismatch `shown` is the value as text.
  bool convert(std::string_view message, const Slot* slot, const ProtoField& field, Decoded& out, Column& column,
               Mismatch& mismatch, std::string& shown) const {
    const char* value = message.data() + slot->offset;
    const std::string_view bytes(value, slot->length);
    std::optional<std::int64_t> word;
    if (field.kind == ProtoKind::String) {
      if (values_.append(out, column, bytes, mismatch)) return true;
      if (column.type == Type::String) mismatch.hint.clear();
      shown = bytes;
    } else if (field.kind == ProtoKind::Bytes) {
      column.appendText(absl::Base64Escape({bytes.data(), bytes.size()}));
      return true;
    } else if (field.kind == ProtoKind::Timestamp) {
      const std::int64_t seconds = wholeNumberAt(message, slot[1], ProtoKind::Int64);
      word = instantOf(seconds, wholeNumberAt(message, slot[2], ProtoKind::Int32));
      if (!word)
        std::tie(mismatch.expected, shown) =
            std::pair("a time in the years 1684 to 2255", fmt::format("{} s", seconds));
    } else if (field.columnType() == Type::Double) {
      const double real = bytes.empty() ? 0 : bytes.size() == 4 ? loadWord<float>(value) : loadWord<double>(value);
      word = column.type == Type::Double ? std::bit_cast<std::int64_t>(real) : values_.times.fromReal(real, mismatch);
      if (!word) shown = fmt::to_string(real);
    } else {
      return convertWhole(wholeNumberAt(message, *slot, field.kind), field, column, mismatch, shown);
    }
    if (word) column.appendInteger(*word);
    return word.has_value();
  }

  bool convertWhole(std::int64_t number, const ProtoField& field, Column& column, Mismatch& mismatch,
                    std::string& shown) const {
    const bool isHuge = number < 0 && field.isUnsigned64();
    if (column.type == Type::String) {
      const auto name = field.enumNames.find(number);
      column.appendText(name != field.enumNames.end() ? name->second : std::to_string(number));
      return true;
    }
    if (column.type == Type::Double) {
      column.appendReal(isHuge ? static_cast<double>(static_cast<std::uint64_t>(number)) : static_cast<double>(number));
      return true;
    }
    std::optional<std::int64_t> word = number;
    if (column.type == Type::Timestamp) {
      word = values_.times.fromCount(isHuge ? INT64_MAX : number, mismatch);
    } else if (isHuge) {
      word.reset();
      mismatch = {"a number that fits a Long", "declare the column a Double"};
    }
    if (word) column.appendInteger(*word);
    if (!word) shown = isHuge ? std::to_string(static_cast<std::uint64_t>(number)) : std::to_string(number);
    return word.has_value();
  }

  ValueReader values_;
  FieldSearch search_;
  std::vector<Wanted> wanted_;
  bool readsOnlyNumbers_ = true;
};

std::optional<Opening> ProtobufInput::open(std::string_view /*head*/, bool /*last*/,
                                           const DecodeSettings& settings) const {
  return Opening{std::make_shared<ProtobufDecoder>(*this, settings)};
}

}  // namespace

std::shared_ptr<const InputFormat> bindProtobufInput(Options& options, const Schema& schema,
                                                     const ValueReader& values) {
  auto input = std::make_shared<ProtobufInput>();
  input->shape = MessageShape::load(options);
  input->values = values;
  const Literal* declared = options.find("schema");
  for (std::size_t i = 0; i < schema.size(); ++i) {
    const Field& column = schema[i];
    const Place& place = declared != nullptr ? declared->items[i].place : options.call().place;
    input->fieldOfColumn.push_back(input->shape.find(column.name, place));
    const ProtoField& field = input->shape.fields[input->fieldOfColumn.back()];
    if (!canHold(column.type, field)) {
      throw PlanError(place, fmt::format("the field '{}' is a {} and cannot be read as a {}", field.name,
                                         typeName(*field.columnType()), typeName(column.type)));
    }
  }
  return input;
}

}  // namespace nostos
