// Finds where the wanted fields lie in a message, without reading their values.
#pragma once

#include <array>
#include <span>

#include "connectors/kit/fast_fields.h"
#include "connectors/protobuf/message_shape.h"

namespace nostos {

struct WireField {
  std::uint64_t number = 0;
  WireType type = WireType::Varint;
  /// Where its value begins, after the tag and any length.
  std::size_t value = 0;
};

/// Moves `at` past one field, or past the end of a group. False if that is malformed.
bool readField(const char* bytes, std::size_t& at, std::size_t end, WireField& field, std::size_t depth = 0);

/// A field's value within a message.
struct Slot {
  /// Zero if the field is absent: a tag comes before any value.
  std::uint32_t offset = 0;
  std::uint32_t length = 0;
};

/// What to look for in every message.
class FieldSearch {
 public:
  /// `wanted` holds positions in the shape.
  FieldSearch(MessageShape shape, const std::vector<std::size_t>& wanted);

  const MessageShape& shape() const { return shape_; }
  /// Whether the bytes are a well-formed message that begins with a field of this type.
  bool isPlausible(std::string_view message) const;

 private:
  friend class FieldFinder;

  /// The position of a field in the message at `parent`, or 0 if it has none of that number.
  std::size_t fieldNumbered(std::size_t parent, std::uint64_t number) const;

  MessageShape shape_;
  /// For each position, the fields directly in it, by ascending number.
  std::vector<std::vector<std::size_t>> children_;
  /// The wanted fields, and the messages that they are in.
  std::vector<char> matters_;
};

/// Messages from one sender mostly have their tags in the same places. So it remembers some layouts, and a message
/// whose tags, lengths and varint ends match one is not walked. For one thread.
class FieldFinder {
 public:
  explicit FieldFinder(const FieldSearch& search) : search_(search) {}

  /// A slot for each position in the shape, good until the next call. Null if the message is malformed. It must be
  /// padded. `moreFollow` says whether its layout is worth remembering.
  const Slot* find(std::string_view message, bool moreFollow);
  /// Whether a message has a layout that is remembered, and so the slots that `find` gives for it.
  bool isKnown(std::string_view message) const {
    const Layout& layout = layouts_[message.size() % layouts_.size()];
    if (layout.size != message.size()) return false;
    std::uint64_t differences = 0;
    for (std::size_t i = 0; i < layout.mask.size(); ++i) {
      differences |= (loadWord<std::uint64_t>(message.data() + 8 * i) ^ layout.bits[i]) & layout.mask[i];
    }
    return differences == 0;
  }
  const std::string& problem() const { return problem_; }

 private:
  struct Layout {
    std::size_t size = SIZE_MAX;
    /// The bits that decide where the fields are, and their values.
    std::vector<std::uint64_t> mask;
    std::vector<std::uint64_t> bits;
    std::vector<Slot> slots;
  };

  bool walk(std::size_t parent, std::size_t at, std::size_t end);
  bool take(std::size_t position, WireType type, Slot value);
  void mark(std::size_t begin, std::size_t end, unsigned char bits);

  const FieldSearch& search_;
  std::array<Layout, 16> layouts_;
  /// Learning is paid for by hits, so that a feed without a steady layout loses little.
  int credit_ = 64;

  std::string_view message_;
  std::vector<Slot> slots_;
  unsigned char* mask_ = nullptr;
  std::string problem_;
};

}  // namespace nostos
