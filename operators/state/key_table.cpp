#include "operators/state/key_table.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "operators/state/key_bytes.h"
#include "operators/state/sortable_word.h"

namespace nostos {
namespace {

constexpr std::size_t kFewestSlots = 16;
constexpr std::size_t kWorthRadixSort = 256;

using RankedKey = std::pair<std::uint64_t, KeyId>;

/// Stable, lowest byte first. It skips the bytes that all ranks share.
void radixSort(std::vector<RankedKey>& from) {
  std::vector<RankedKey> to(from.size());
  std::uint64_t varying = 0;
  for (const RankedKey& entry : from) varying |= entry.first ^ from[0].first;
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if ((varying >> shift & 0xFFU) == 0) continue;
    std::array<std::size_t, 256> places{};
    for (const RankedKey& entry : from) ++places[entry.first >> shift & 0xFFU];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    for (const RankedKey& entry : from) to[places[entry.first >> shift & 0xFFU]++] = entry;
    from.swap(to);
  }
}

std::vector<Type> typesOf(const Schema& schema, std::span<const std::size_t> columns) {
  std::vector<Type> types;
  for (const std::size_t column : columns) types.push_back(schema[column].type);
  return types;
}

}  // namespace

KeyTable::KeyTable(std::vector<Type> types)
    : types_(std::move(types)),
      oneNumber_(types_.empty() || isOneNumber(types_.size(), types_[0])),
      oneText_(!oneNumber_ && types_.size() == 1) {
  rebuild(kFewestSlots);
}

KeyTable::KeyTable(const Schema& schema, std::span<const std::size_t> columns) : KeyTable(typesOf(schema, columns)) {}

std::size_t KeyTable::slotsFor(std::size_t keys) {
  return std::bit_ceil(std::max({kFewestSlots, 2 * keys, std::min(8 * keys, kSparseSlots)}));
}

/// Most keys are in their home slots, but a branch could not guess which. So one pass without any reads the homes, and
/// notes the rows with another code there, or with a `tagDoubt` that is not zero. Only those are searched for.
template <class TagDoubt>
bool KeyTable::findAtHomeFirst(const Keys& keys, std::size_t begin, std::size_t end, KeyId* __restrict ids,
                               TagDoubt tagDoubt) const {
  constexpr std::size_t kRowsAtOnce = 64;
  const Slot* slots = slots_.data();
  bool anyMissing = false;
  // A large table is slow to read, and prefetching hides that behind the wrong guesses.
  for (; isLarge() && begin + kRowsAhead < end; ++begin) {
    __builtin_prefetch(slots + home(keys.codeOf(begin + kRowsAhead)));
    const std::uint64_t code = keys.codeOf(begin);
    std::size_t at = home(code);
    while (slots[at].code != code && slots[at].id != kNoKey) at = (at + 1) & mask_;
    if (slots[at].id != kNoKey && tagDoubt(slots[at].tag, begin) != 0) at = search(keys, begin);
    anyMissing |= (ids[begin] = slots[at].id) == kNoKey;
  }
  for (; begin < end; begin += kRowsAtOnce) {
    const std::size_t last = std::min(end, begin + kRowsAtOnce);
    // A bit for each row, the last one lowest. A list in memory would make each load wait for the one before.
    std::uint64_t doubts = 0;
    for (std::size_t row = begin; row < last; ++row) {
      const std::uint64_t code = keys.codeOf(row);
      const Slot& slot = slots[home(code)];
      ids[row] = slot.id;
      doubts = 2 * doubts + (((slot.code ^ code) | tagDoubt(slot.tag, row)) == 0 ? 0 : 1);
    }
    for (; doubts != 0; doubts &= doubts - 1) {
      const std::size_t row = last - 1 - std::countr_zero(doubts);
      if (ids[row] != kNoKey) ids[row] = slots[search(keys, row)].id;
      anyMissing |= ids[row] == kNoKey;
    }
  }
  return !anyMissing;
}

bool KeyTable::findAll(const Keys& keys, std::size_t begin, std::size_t end, KeyId* ids) const {
  // An empty slot has the tag 0, as null has, so both are in doubt.
  if (keys.oneText_) {
    return findAtHomeFirst(keys, begin, end, ids, [tags = keys.tags_.data()](std::uint32_t tag, std::size_t row) {
      return (tag ^ tags[row]) | (tag - 1 >= kLongText - 1 ? 1U : 0U);
    });
  }
  const std::uint32_t settling = keys.oneNumber_ && !keys.anyNull_ ? 1 : ~std::uint32_t{0};
  return findAtHomeFirst(keys, begin, end, ids,
                         [settling](std::uint32_t tag, std::size_t /*row*/) { return tag ^ settling; });
}

void KeyTable::insertAll(const Keys& keys, std::size_t begin, std::size_t end, KeyId* ids) {
  if (findAll(keys, begin, end, ids)) return;
  for (std::size_t row = begin; row < end; ++row) {
    if (ids[row] == kNoKey) ids[row] = insert(keys, row);
  }
}

bool KeyTable::hasBytes(KeyId id, std::string_view bytes) const {
  const std::string_view stored = bytes_[id];
  if (!oneText_) return stored == bytes;
  if (!anyZero_) return stored.substr(1, stored.size() - 3) == bytes;
  Column text(Type::String);
  std::string_view rest = stored;
  decodePart(rest, Type::String, &text);
  return text.text(0) == bytes;
}

KeyId KeyTable::add(std::size_t slot, const Keys& keys, std::size_t row) {
  auto id = static_cast<KeyId>(codes_.size());
  if (free_.empty()) {
    codes_.emplace_back();
    if (!oneNumber_) bytes_.emplace_back();
    if (oneText_) tags_.emplace_back();
  } else {
    id = free_.back();
    free_.pop_back();
  }
  codes_[id] = keys.codeOf(row);
  if (oneText_) {
    tags_[id] = keys.tags_[row];
    anyZero_ = !encodeText(keys.bytes_, row, bytes_[id]) || anyZero_;
  } else if (!oneNumber_) {
    bytes_[id] = keys.bytes_.text(row);
  }
  if (oneNumber_ && !keys.isWord(row)) nullId_ = id;
  slots_[slot] = {codes_[id], id, keys.tagOf(row)};
  if (slotsFor(size()) > slots_.size()) rebuild(slotsFor(size()));
  return id;
}

void KeyTable::erase(KeyId id) {
  std::size_t hole = home(codes_[id]);
  while (slots_[hole].id != id) hole = (hole + 1) & mask_;
  // Later entries move up into the hole, so that no search ever has to step over a removed one.
  for (std::size_t at = (hole + 1) & mask_; slots_[at].id != kNoKey; at = (at + 1) & mask_) {
    if (((at - home(slots_[at].code)) & mask_) >= ((at - hole) & mask_)) slots_[std::exchange(hole, at)] = slots_[at];
  }
  slots_[hole] = {};
  if (id == nullId_) nullId_ = kNoKey;
  free_.push_back(id);
}

void KeyTable::clear() {
  // Keeps room for as many keys as it held, so that clearing costs no more than filling did.
  const std::size_t slotCount = slotsFor(size());
  codes_.clear();
  bytes_.clear();
  tags_.clear();
  anyZero_ = false;
  free_.clear();
  nullId_ = kNoKey;
  rebuild(slotCount);
}

void KeyTable::rebuild(std::size_t slotCount) {
  slots_.clear();
  growTo(slots_, slotCount);
  mask_ = slotCount - 1;
  shift_ = 64 - std::countr_zero(slotCount);
  std::vector<bool> isFree(free_.empty() ? 0 : codes_.size());
  for (const KeyId id : free_) isFree.at(id) = true;
  for (KeyId id = 0; id < codes_.size(); ++id) {
    if (!isFree.empty() && isFree[id]) continue;
    std::size_t at = home(codes_[id]);
    while (slots_[at].id != kNoKey) at = (at + 1) & mask_;
    slots_[at] = {codes_[id], id, oneText_ ? tags_[id] : oneNumber_ && id != nullId_ ? 1U : 0U};
  }
}

/// By the eight bytes that follow what all keys begin with, and only where those are equal by the whole key.
void KeyTable::sortByBytes(std::span<KeyId> ids) const {
  const auto wholeKey = [&](KeyId id) -> const std::string& { return bytes_[id]; };
  if (ids.size() < kWorthRadixSort) return void(std::ranges::sort(ids, {}, wholeKey));
  std::string_view shared = bytes_[ids[0]];
  for (const KeyId id : ids) shared = shared.substr(0, std::ranges::mismatch(shared, bytes_[id]).in1 - shared.begin());
  std::vector<RankedKey> ranked;
  ranked.reserve(ids.size());
  for (const KeyId id : ids) ranked.emplace_back(leadingBytes(std::string_view(bytes_[id]).substr(shared.size())), id);
  radixSort(ranked);
  std::ranges::transform(ranked, ids.begin(), &RankedKey::second);
  for (std::size_t begin = 0, end = 0; begin < ids.size(); begin = end) {
    while (end < ids.size() && ranked[end].first == ranked[begin].first) ++end;
    if (end - begin > 1) std::ranges::sort(ids.subspan(begin, end - begin), {}, wholeKey);
  }
}

void KeyTable::sort(std::span<KeyId> ids) const {
  if (ids.size() < 2) return;
  if (!oneNumber_) return sortByBytes(ids);
  const auto rank = [&](KeyId id) { return std::pair(codes_[id], id != nullId_); };
  if (ids.size() < kWorthRadixSort) return void(std::ranges::sort(ids, {}, rank));
  // Null's code is zero, and it goes first.
  if (const auto null = std::ranges::find(ids, nullId_); null != ids.end()) std::iter_swap(null, ids.begin());
  std::vector<RankedKey> ranked;
  ranked.reserve(ids.size());
  for (const KeyId id : ids) ranked.emplace_back(codes_[id], id);
  radixSort(ranked);
  std::ranges::transform(ranked, ids.begin(), &RankedKey::second);
}

void KeyTable::appendKey(KeyId id, std::span<Column* const> columns) const {
  if (oneText_ && !anyZero_ && tags_[id] != 0) {
    if (columns[0] != nullptr) columns[0]->appendText({bytes_[id].data() + 1, bytes_[id].size() - 3});
  } else if (!oneNumber_) {
    std::string_view bytes = bytes_[id];
    for (std::size_t part = 0; part < types_.size(); ++part) decodePart(bytes, types_[part], columns[part]);
  } else if (!types_.empty() && columns[0] != nullptr) {
    if (id == nullId_) {
      columns[0]->appendNull();
    } else {
      appendSortableWord(codes_[id], *columns[0]);
    }
  }
}

void KeyTable::persist(Archive& archive) {
  archive(codes_, bytes_, nullId_, free_);
  archive.addUnsaved(slots_.size() * sizeof(Slot));
  if (!archive.loading()) return;
  // The hash function may be another in the build that loads.
  for (std::size_t id = 0; id < bytes_.size(); ++id) codes_.at(id) = hashOf(bytes_[id]);
  if (oneText_) {
    Column texts(Type::String);
    for (std::string_view bytes : bytes_) decodePart(bytes, Type::String, &texts);
    anyZero_ = std::ranges::count(texts.chars, '\0') > 0;
    Keys keys;
    keys.assign(std::array<const Column*, 1>{&texts}, texts.size());
    codes_.assign(keys.codes_.begin(), keys.codes_.end());
    tags_.assign(keys.tags_.begin(), keys.tags_.end());
  }
  rebuild(slotsFor(size()));
}

}  // namespace nostos
