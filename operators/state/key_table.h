// Gives each distinct key a small number, so that per-key state lives in plain arrays.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nostos/archive.h"
#include "nostos/batch.h"
#include "nostos/large_state.h"

namespace nostos {

using KeyId = std::uint32_t;
inline constexpr KeyId kNoKey = ~KeyId{0};
/// The tag of a text that does not fit into a slot.
inline constexpr std::uint32_t kLongText = 0xFF000000;

/// The keys of a batch's rows, hashed a column at a time. Nulls are equal, as are both zeros and all NaNs. With no
/// columns every row has the same key.
class Keys {
 public:
  Keys() = default;
  /// A copy would point into this one.
  Keys(Keys&&) = default;
  Keys& operator=(Keys&&) = default;

  void assign(std::span<const Column* const> columns, std::size_t rows);
  void assign(const Batch& batch, std::span<const std::size_t> columns);
  void assign(std::span<const ColumnPtr> columns, std::size_t rows);

  /// Whether a part of the row's key is null or NaN, so that `=` holds with no other.
  bool unmatchable(std::size_t row) const { return !unmatchable_.empty() && unmatchable_[row] != 0; }
  void selectMatchable(Selection& rows) const;

 private:
  friend class KeyTable;

  bool isWord(std::size_t row) const { return oneNumber_ && (!anyNull_ || unmatchable_[row] != kNull); }

  std::uint64_t codeOf(std::size_t row) const { return words_[row] ^ flip_; }
  std::uint32_t tagOf(std::size_t row) const { return oneText_ ? tags_[row] : isWord(row) ? 1 : 0; }
  void assignTexts(const Column& texts, std::size_t rows);

  static constexpr std::uint8_t kNull = 1;
  static constexpr std::uint8_t kNan = 2;
  /// A key of one number is that number, and needs no bytes.
  bool oneNumber_ = false;
  /// A key of one short text fits into its code and its tag, so finding it touches the table's slot alone.
  bool oneText_ = false;
  bool anyNull_ = false;
  /// `codes_`, or the words of a column of whole numbers, which then need no copy.
  std::span<const std::uint64_t> words_;
  std::uint64_t flip_ = 0;
  ColumnPtr lender_;
  Buffer<std::uint64_t> codes_;
  Buffer<std::uint32_t> tags_;
  /// Each row's key as bytes that sort as the values do. For one text, that text.
  Column bytes_{Type::String};
  Buffer<std::uint8_t> unmatchable_;
};

/// Ids are dense and reused, and depend only on the order of insertions and removals.
class KeyTable {
 public:
  explicit KeyTable(std::vector<Type> types);
  KeyTable(const Schema& schema, std::span<const std::size_t> columns);

  KeyId find(const Keys& keys, std::size_t row) const { return slots_[probe(keys, row)].id; }
  /// Writes the ids of the rows [begin, end) to those places of `ids`, and says whether all were found.
  bool findAll(const Keys& keys, std::size_t begin, std::size_t end, KeyId* ids) const;
  /// Finds the key, or adds it.
  KeyId insert(const Keys& keys, std::size_t row) {
    const std::size_t slot = probe(keys, row);
    return slots_[slot].id != kNoKey ? slots_[slot].id : add(slot, keys, row);
  }
  /// As findAll, and adds the keys that are missing.
  void insertAll(const Keys& keys, std::size_t begin, std::size_t end, KeyId* ids);
  /// Whether it has outgrown the processor's near caches, so that looking ahead pays.
  bool isLarge() const { return mask_ > kSparseSlots; }
  /// For prefetching: most often the id of a row's key, and otherwise any or none.
  KeyId guess(const Keys& keys, std::size_t row) const {
    return row < keys.words_.size() ? slots_[home(keys.codeOf(row))].id : kNoKey;
  }
  void prefetchKey(KeyId id) const {
    if (oneNumber_) {
      prefetch(codes_, id);
    } else {
      prefetch(bytes_, id);
    }
  }
  /// Both come some rows after `prefetchKey`.
  [[gnu::always_inline]] void prefetchBytes(KeyId id) const {
    if (id < bytes_.size()) __builtin_prefetch(bytes_[id].data());
  }
  void prefetchSlot(KeyId id) const {
    if (id < codes_.size()) prefetch(slots_, home(codes_[id]));
  }
  void erase(KeyId id);
  void clear();

  std::size_t size() const { return codes_.size() - free_.size(); }
  /// Every id is below this.
  std::size_t idLimit() const { return codes_.size(); }

  /// Sorts ids into ascending key order, null first.
  void sort(std::span<KeyId> ids) const;
  /// Appends the key's values to one column for each part. A null pointer skips that part.
  void appendKey(KeyId id, std::span<Column* const> columns) const;

  void persist(Archive& archive);

 private:
  /// `code` and `tag` are the key itself if that is one number or one short text. Otherwise they are a hash.
  struct Slot {
    std::uint64_t code = 0;
    KeyId id = kNoKey;
    std::uint32_t tag = 0;
  };

  /// Up to this size the table stays an eighth full, because then a mispredicted second probe costs more than memory.
  static constexpr std::size_t kSparseSlots = 16384;
  static constexpr std::size_t kRowsAhead = 24;

  static std::size_t slotsFor(std::size_t keys);
  std::size_t home(std::uint64_t code) const { return ((code ^ (code >> 32U)) * 0x9E3779B97F4A7C15U) >> shift_; }
  [[gnu::always_inline]] std::size_t probe(const Keys& keys, std::size_t row) const {
    if (isLarge() && row + kRowsAhead < keys.words_.size()) prefetch(slots_, home(keys.codeOf(row + kRowsAhead)));
    return search(keys, row);
  }
  [[gnu::always_inline]] std::size_t search(const Keys& keys, std::size_t row) const {
    const std::uint64_t code = keys.codeOf(row);
    const std::uint32_t tag = keys.tagOf(row);
    for (std::size_t at = home(code);; at = (at + 1) & mask_) {
      const Slot& slot = slots_[at];
      if (slot.id == kNoKey) return at;
      if (slot.code != code || slot.tag != tag) continue;
      if (oneNumber_ || (oneText_ && tag < kLongText) || hasBytes(slot.id, keys.bytes_.text(row))) return at;
    }
  }
  template <class TagDoubt>
  bool findAtHomeFirst(const Keys& keys, std::size_t begin, std::size_t end, KeyId* ids, TagDoubt tagDoubt) const;
  bool hasBytes(KeyId id, std::string_view bytes) const;
  void sortByBytes(std::span<KeyId> ids) const;
  KeyId add(std::size_t slot, const Keys& keys, std::size_t row);
  void rebuild(std::size_t slotCount);

  std::vector<Type> types_;
  bool oneNumber_;
  bool oneText_;
  /// Whether a key of one text may hold a zero byte, which its bytes escape.
  bool anyZero_ = false;
  std::vector<Slot> slots_;
  std::size_t mask_ = 0;
  unsigned shift_ = 0;
  /// By id. `bytes_` stays empty for keys of one number, whose null is `nullId_`.
  std::vector<std::uint64_t> codes_;
  std::vector<std::string> bytes_;
  /// For keys of one text.
  std::vector<std::uint32_t> tags_;
  KeyId nullId_ = kNoKey;
  std::vector<KeyId> free_;
};

}  // namespace nostos
