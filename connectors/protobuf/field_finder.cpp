#include "connectors/protobuf/field_finder.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/kit/input_limits.h"

namespace nostos {
namespace {

constexpr std::size_t kLargestRemembered = 4096;

}  // namespace

bool readField(const char* bytes, std::size_t& at, std::size_t end, WireField& field, std::size_t depth) {
  std::uint64_t tag = 0;
  if (!readVarint(bytes, at, std::min(end, at + 5), tag) || tag < 8 || tag > UINT32_MAX) return false;
  field = {tag >> 3, static_cast<WireType>(tag & 7), at};
  std::uint64_t length = 0;
  switch (field.type) {
    case WireType::Varint: return readVarint(bytes, at, end, length);
    case WireType::Fixed64: length = 8; break;
    case WireType::Fixed32: length = 4; break;
    case WireType::Delimited:
      if (!readVarint(bytes, at, std::min(end, at + 5), length)) return false;
      field.value = at;
      break;
    case WireType::GroupStart:
      for (WireField inner; depth < kMaxNesting && readField(bytes, at, end, inner, depth + 1);) {
        if (inner.type == WireType::GroupEnd) return inner.number == field.number;
      }
      return false;
    default: return field.type == WireType::GroupEnd && depth > 0;
  }
  at += length;
  return at <= end;
}

FieldSearch::FieldSearch(MessageShape shape, const std::vector<std::size_t>& wanted)
    : shape_(std::move(shape)), matters_(shape_.fields.size()) {
  for (std::size_t i = 0; i < shape_.fields.size(); ++i) children_.push_back(shape_.childrenOf(i));
  for (const std::size_t position : wanted) {
    std::fill(&matters_[position], matters_.data() + shape_.fields[position].end, 1);
    for (std::size_t i = position; i != 0; i = shape_.fields[i].parent) matters_[i] = 1;
  }
}

std::size_t FieldSearch::fieldNumbered(std::size_t parent, std::uint64_t number) const {
  const std::vector<std::size_t>& children = children_[parent];
  const auto numberOf = [&](std::size_t position) -> std::uint64_t { return shape_.fields[position].number; };
  // Most types number their fields from 1 without gaps.
  if (number <= children.size() && numberOf(children[number - 1]) == number) return children[number - 1];
  const auto found = std::ranges::lower_bound(children, number, {}, numberOf);
  return found != children.end() && numberOf(*found) == number ? *found : 0;
}

bool FieldSearch::isPlausible(std::string_view message) const {
  WireField field;
  for (std::size_t at = 0; at < message.size();) {
    const bool isFirst = at == 0;
    if (!readField(message.data(), at, message.size(), field)) return false;
    const std::size_t position = fieldNumbered(0, field.number);
    const ProtoField& known = shape_.fields[position];
    if (position == 0 ? isFirst : known.kind != ProtoKind::Other && known.wireType() != field.type) return false;
  }
  return !message.empty();
}

const Slot* FieldFinder::find(std::string_view message, bool moreFollow) {
  Layout& layout = layouts_[message.size() % layouts_.size()];
  const std::size_t words = (message.size() + 7) / 8;
  if (isKnown(message)) {
    credit_ = std::min(credit_ + 8, 1024);
    return layout.slots.data();
  }
  mask_ = nullptr;
  if (moreFollow && message.size() <= kLargestRemembered && ++credit_ > 0) {
    credit_ -= 16;
    layout.size = SIZE_MAX;
    layout.mask.assign(words, 0);
    mask_ = reinterpret_cast<unsigned char*>(layout.mask.data());
  }
  message_ = message;
  slots_.assign(search_.shape_.fields.size(), {});
  slots_[0].offset = 1;
  if (!walk(0, 0, message.size())) return nullptr;
  if (mask_ != nullptr) {
    layout.size = message.size();
    layout.bits.resize(words);
    if (words > 0) std::memcpy(layout.bits.data(), message.data(), 8 * words);
    layout.slots = slots_;
  }
  return slots_.data();
}

void FieldFinder::mark(std::size_t begin, std::size_t end, unsigned char bits) {
  if (mask_ != nullptr) std::fill(mask_ + begin, mask_ + end, bits);
}

bool FieldFinder::walk(std::size_t parent, std::size_t at, std::size_t end) {
  const char* bytes = message_.data();
  for (WireField field; at < end;) {
    const std::size_t begin = at;
    if (!readField(bytes, at, end, field)) {
      problem_ =
          fmt::format("expected a {} message, but its byte {} begins no valid field", search_.shape_.typeName, begin);
      if (field.type == WireType::GroupStart) problem_ += fmt::format("; groups may nest {} deep", kMaxNesting);
      return false;
    }
    mark(begin, field.type == WireType::GroupStart ? at : field.value, 0xff);
    if (field.type == WireType::Varint) mark(field.value, at, 0x80);
    const std::size_t position = search_.fieldNumbered(parent, field.number);
    const Slot value{static_cast<std::uint32_t>(field.value), static_cast<std::uint32_t>(at - field.value)};
    if (position != 0 && !take(position, field.type, value)) return false;
  }
  return true;
}

bool FieldFinder::take(std::size_t position, WireType type, Slot value) {
  const std::vector<ProtoField>& fields = search_.shape_.fields;
  const ProtoField& field = fields[position];
  const bool matters = search_.matters_[position] != 0;
  if (!matters && (field.oneof < 0 || type != field.wireType())) return true;
  if (type != field.wireType()) {
    problem_ = fmt::format("column '{}': the message has another type for field {} than the .proto file", field.name,
                           field.number);
    return false;
  }
  if (field.isClosedEnum) {
    std::size_t at = value.offset;
    std::uint64_t number = 0;
    readVarint(message_.data(), at, message_.size(), number);
    mark(value.offset, at, 0xff);
    if (!field.enumNames.contains(static_cast<std::int32_t>(number))) return true;
  }
  for (std::size_t i = 0; field.oneof >= 0 && i < search_.children_[field.parent].size(); ++i) {
    const std::size_t sibling = search_.children_[field.parent][i];
    if (sibling != position && fields[sibling].oneof == field.oneof) {
      std::fill(&slots_[sibling], slots_.data() + fields[sibling].end, Slot{});
    }
  }
  slots_[position] = value;
  const bool isMessage = field.kind == ProtoKind::Message || field.kind == ProtoKind::Timestamp;
  return !matters || !isMessage || walk(position, value.offset, value.offset + value.length);
}

}  // namespace nostos
