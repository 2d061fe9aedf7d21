#include "connectors/protobuf/repeated_field.h"

#include "connectors/protobuf/field_finder.h"

namespace nostos {
namespace {

std::string delimitedField(std::uint32_t number, std::string_view value) {
  std::string field;
  appendTag(field, number, WireType::Delimited);
  appendDelimited(field, value);
  return field;
}

/// Numbers may stand end to end after one tag.
bool addPacked(const ProtoField& field, std::string_view packed, std::vector<std::string>& elements) {
  for (std::size_t at = 0; at < packed.size();) {
    const std::size_t begin = at;
    std::uint64_t number = 0;
    if (field.wireType() != WireType::Varint) {
      at += field.wireType() == WireType::Fixed32 ? 4 : 8;
    } else if (!readVarint(packed.data(), at, packed.size(), number)) {
      return false;
    }
    if (at > packed.size()) return false;
    appendTag(elements.emplace_back(), field.number, field.wireType());
    elements.back() += packed.substr(begin, at - begin);
  }
  return true;
}

/// `parent` is the position of the message's own field.
bool splitWithin(const MessageShape& shape, std::size_t parent, std::string_view message, SplitMessage& split) {
  std::size_t position = shape.unnested;
  while (shape.fields[position].parent != parent) position = shape.fields[position].parent;
  const ProtoField& wanted = shape.fields[position];
  WireField field;
  for (std::size_t at = 0; at < message.size();) {
    const std::size_t begin = at;
    if (!readField(message.data(), at, message.size(), field)) return false;
    const std::string_view value = message.substr(field.value, at - field.value);
    if (field.number != wanted.number) {
      split.outer += message.substr(begin, at - begin);
    } else if (position != shape.unnested) {
      SplitMessage inner;
      if (field.type != WireType::Delimited || !splitWithin(shape, position, value, inner)) return false;
      split.outer += delimitedField(wanted.number, inner.outer);
      for (const std::string& element : inner.elements)
        split.elements.push_back(delimitedField(wanted.number, element));
    } else if (field.type != WireType::Delimited || wanted.wireType() == WireType::Delimited) {
      split.elements.emplace_back(message.substr(begin, at - begin));
    } else if (!addPacked(wanted, value, split.elements)) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<SplitMessage> splitAtUnnested(const MessageShape& shape, std::string_view message) {
  SplitMessage split;
  return splitWithin(shape, 0, message, split) ? std::optional(std::move(split)) : std::nullopt;
}

}  // namespace nostos
