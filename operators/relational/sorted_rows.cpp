// Sorts rows by eight bytes at a time, so that a comparison never leaves the array. Only the rows that tie go on to the
// next eight bytes of a text, or else to the next key:
//
//     ORDER BY host, v     "host-123"  "host-123"  "host-124"     the first two tie, and both are longer
//                          "7"         "7"                        they tie and have ended
//                          5           9                          so v decides
#include <algorithm>

#include "operators/relational/sort_order.h"

namespace nostos {
namespace {

struct SortEntry {
  std::uint64_t word;
  /// What the word leaves open: whether it is null, and how much of a text there is.
  std::uint32_t rank;
  std::uint32_t row;

  bool tiesWith(const SortEntry& other) const { return word == other.word && rank == other.rank; }
  bool operator<(const SortEntry& other) const {
    const auto rest = [](const SortEntry& entry) { return std::uint64_t{entry.rank} << 32U | entry.row; };
    return word != other.word ? word < other.word : rest(*this) < rest(other);
  }
};

struct TiedRows {
  std::span<SortEntry> entries;
  std::size_t key = 0;
  /// Into a text.
  std::size_t offset = 0;
};

constexpr std::uint32_t kGoesOn = sizeof(std::uint64_t) + 1;
constexpr std::uint32_t kLastRank = kGoesOn + 2;

void load(const TiedRows& tied, const SortKey& key, const Column& values) {
  constexpr std::size_t kAhead = 8;
  for (std::size_t index = 0; index < tied.entries.size(); ++index) {
    if (index + 2 * kAhead < tied.entries.size())
      __builtin_prefetch(&values.words[tied.entries[index + 2 * kAhead].row]);
    if (index + kAhead < tied.entries.size() && key.type == Type::String)
      __builtin_prefetch(values.text(tied.entries[index + kAhead].row).data());
    SortEntry& entry = tied.entries[index];
    const bool isNull = values.isNull(entry.row);
    const std::string_view text = key.type == Type::String && !isNull ? values.text(entry.row).substr(tied.offset) : "";
    const auto length = static_cast<std::uint32_t>(std::min<std::size_t>(text.size(), kGoesOn));
    entry.word = key.wordFor(isNull, values.words[entry.row], text);
    entry.rank = isNull ? (key.nullsFirst ? 0 : kLastRank) : 1 + (key.descending ? kGoesOn - length : length);
  }
}

}  // namespace

Selection sortedRows(const SortOrder& order, const Batch& rows) {
  std::vector<SortEntry> all(rows.size());
  for (std::uint32_t row = 0; row < all.size(); ++row) all[row].row = row;
  for (std::vector<TiedRows> left{{all}}; !left.empty() && !all.empty();) {
    const TiedRows tied = left.back();
    left.pop_back();
    const SortKey& key = order[tied.key];
    load(tied, key, rows.column(key.column));
    if (!std::is_sorted(tied.entries.begin(), tied.entries.end())) std::sort(tied.entries.begin(), tied.entries.end());
    for (std::size_t begin = 0, end = 0; begin < tied.entries.size(); begin = end) {
      const SortEntry& first = tied.entries[begin];
      while (end < tied.entries.size() && tied.entries[end].tiesWith(first)) ++end;
      if (end - begin == 1) continue;
      const std::span<SortEntry> again = tied.entries.subspan(begin, end - begin);
      if (first.rank == 1 + (key.descending ? 0 : kGoesOn)) {
        left.push_back({again, tied.key, tied.offset + sizeof(std::uint64_t)});
      } else if (tied.key + 1 < order.size()) {
        left.push_back({again, tied.key + 1});
      }
    }
  }
  Selection sorted;
  sorted.resize(all.size());
  std::ranges::transform(all, sorted.begin(), &SortEntry::row);
  return sorted;
}

}  // namespace nostos
