// Rows as protobuf messages, each column in the field of its name.
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "connectors/protobuf/message_shape.h"
#include "connectors/protobuf/protobuf_format.h"
#include "nostos/options.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr std::size_t kNoColumn = SIZE_MAX;
/// The least number that rounds to an infinite float.
constexpr double kFloatOverflow = 0x1.ffffffp127;

bool canTake(const ProtoField& field, Type type) {
  if (type == field.columnType()) return true;
  if (isIntegral(type))
    return field.isWholeNumber() || field.kind == ProtoKind::Enum || field.columnType() == Type::Double;
  return type == Type::Timestamp && (field.isWholeNumber() || field.kind == ProtoKind::String);
}

bool fits(std::int64_t number, const ProtoField& field) {
  using enum ProtoKind;
  if (field.kind == UInt32 || field.kind == Fixed32) return number >= 0 && number <= UINT32_MAX;
  if (field.isUnsigned64()) return number >= 0;
  return (field.columnType() != Type::Integer && field.kind != Enum) || (number >= INT32_MIN && number <= INT32_MAX);
}

class ProtobufEncoder final : public Encoder {
 public:
  ProtobufEncoder(Options& options, const StreamInfo& stream, bool intervals)
      : shape_(MessageShape::load(options)),
        columnOf_(shape_.fields.size(), kNoColumn),
        columns_(stream.schema.size()),
        unit_(stream.unit) {
    const Literal& proto = options.get("proto");
    Schema schema = stream.schema;
    if (intervals) schema.insert(schema.end(), {{"valid_from", Type::Timestamp}, {"valid_to", Type::Timestamp}});
    for (std::size_t column = 0; column < schema.size(); ++column) {
      const std::size_t position = shape_.find(schema[column].name, proto.place);
      const ProtoField& field = shape_.fields[position];
      if (columnOf_[position] != kNoColumn) proto.fail(fmt::format("several columns are called '{}'", field.name));
      if (!canTake(field, schema[column].type)) {
        proto.fail(fmt::format("the field '{}' is a {} and cannot take a {}", field.name, typeName(*field.columnType()),
                               typeName(schema[column].type)));
      }
      for (std::size_t i = position; i != 0; i = shape_.fields[i].parent) columnOf_[i] = column;
    }
    for (std::size_t i = 1; i < shape_.fields.size(); ++i) {
      const ProtoField& field = shape_.fields[i];
      if (field.isRequired && columnOf_[i] == kNoColumn &&
          (field.parent == 0 || columnOf_[field.parent] != kNoColumn)) {
        proto.fail(fmt::format("the required field '{}' has no column", field.name));
      }
    }
  }

  std::string contentType() const override { return "application/x-protobuf"; }

  void appendMessage(const Batch& batch, std::size_t row, std::string& out) override {
    appendFields(0, batch, row, out);
  }
  void appendRecord(const Batch& batch, std::size_t row, std::string& out) override {
    message_.clear();
    appendMessage(batch, row, message_);
    appendDelimited(out, message_);
  }

 private:
  void appendFields(std::size_t parent, const Batch& batch, std::size_t row, std::string& out) const {
    const std::size_t begin = out.size();
    const ProtoField* missing = nullptr;
    std::vector<const ProtoField*> chosen;
    for (std::size_t i = parent + 1; i < shape_.fields[parent].end; i = shape_.fields[i].end) {
      const ProtoField& field = shape_.fields[i];
      const std::size_t column = columnOf_[i];
      const std::size_t before = out.size();
      if (column == kNoColumn) continue;
      if (field.kind == ProtoKind::Message) {
        std::string inner;
        appendFields(i, batch, row, inner);
        if (!inner.empty()) appendBytes(field, inner, out);
      } else if (column < columns_) {
        if (!batch.column(column).isNull(row)) appendValue(field, batch.column(column), row, out);
      } else if (const Time time = column == columns_ ? batch.start(row) : batch.end(row); isInstant(time)) {
        appendTime(field, time, out);
      }
      if (field.isRequired && out.size() == before) missing = &field;
      if (field.oneof >= 0 && out.size() > before) choose(field, chosen);
    }
    if (missing != nullptr && (parent == 0 || out.size() > begin)) refuse(*missing, "null");
  }

  /// A reader would keep only the last member of a oneof.
  void choose(const ProtoField& field, std::vector<const ProtoField*>& chosen) const {
    const auto rival = std::ranges::find(chosen, field.oneof, &ProtoField::oneof);
    if (rival != chosen.end())
      refuse(field, fmt::format("a value beside '{}', as they are of one oneof", (*rival)->name));
    chosen.push_back(&field);
  }

  void appendValue(const ProtoField& field, const Column& column, std::size_t row, std::string& out) const {
    if (column.type == Type::String) return appendText(field, column.text(row), out);
    if (column.type == Type::Timestamp) return appendTime(field, column.integer(row), out);
    if (field.columnType() != Type::Double) return appendWhole(field, column.integer(row), out);
    const double real = column.type == Type::Double ? column.real(row) : static_cast<double>(column.integer(row));
    if (field.kind == ProtoKind::Float && std::isfinite(real) && std::abs(real) >= kFloatOverflow)
      refuse(field, fmt::to_string(real));
    appendNumberField(out, field.number, field.wireType(),
                      field.kind == ProtoKind::Float ? std::bit_cast<std::uint32_t>(static_cast<float>(real))
                                                     : std::bit_cast<std::uint64_t>(real));
  }

  void appendText(const ProtoField& field, std::string_view text, std::string& out) const {
    if (field.kind == ProtoKind::String) return appendBytes(field, text, out);
    const auto named = std::ranges::find_if(field.enumNames, [&](const auto& entry) { return entry.second == text; });
    if (named != field.enumNames.end()) return appendWhole(field, named->first, out);
    std::string bytes;
    if (field.kind != ProtoKind::Bytes || !absl::Base64Unescape({text.data(), text.size()}, &bytes)) {
      refuse(field, "'" + excerpt(text) + "'");
    }
    appendBytes(field, bytes, out);
  }

  void appendTime(const ProtoField& field, Time time, std::string& out) const {
    if (field.isWholeNumber()) return appendWhole(field, floorDivide(time, unit_), out);
    if (field.kind == ProtoKind::String) return appendBytes(field, isoTimeText(time), out);
    const std::int64_t seconds = floorDivide(time, kSecond);
    std::string inner;
    appendNumberField(inner, 1, WireType::Varint, seconds);
    appendNumberField(inner, 2, WireType::Varint, time - seconds * kSecond);
    appendBytes(field, inner, out);
  }

  void appendWhole(const ProtoField& field, std::int64_t number, std::string& out) const {
    if (!fits(number, field)) refuse(field, std::to_string(number));
    auto bits = static_cast<std::uint64_t>(number);
    if (field.kind == ProtoKind::SInt32 || field.kind == ProtoKind::SInt64) bits = (bits << 1) ^ (0 - (bits >> 63));
    appendNumberField(out, field.number, field.wireType(), bits);
  }

  static void appendBytes(const ProtoField& field, std::string_view bytes, std::string& out) {
    appendTag(out, field.number, WireType::Delimited);
    appendDelimited(out, bytes);
  }

  [[noreturn]] void refuse(const ProtoField& field, const std::string& value) const {
    throw DataError(fmt::format("the field '{}' of {} cannot hold {}", field.name, shape_.typeName, value));
  }

  MessageShape shape_;
  /// For a message, any column within it. Those past the stream's are the interval.
  std::vector<std::size_t> columnOf_;
  std::size_t columns_;
  Duration unit_;
  std::string message_;
};

}  // namespace

EncoderFactory bindProtobufOutput(Options& options, const StreamInfo& stream, bool intervals) {
  return [encoder = ProtobufEncoder(options, stream, intervals)](const TextStyle&) {
    return std::make_unique<ProtobufEncoder>(encoder);
  };
}

}  // namespace nostos
