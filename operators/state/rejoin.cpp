#include "operators/state/rejoin.h"

#include <absl/numeric/int128.h>

#include <algorithm>
#include <array>
#include <functional>

#include "operators/state/key_division.h"
#include "operators/state/sortable_word.h"
#include "runtime/parallel.h"

namespace nostos {
namespace {

struct Cursor {
  const Batch* rows;
  std::uint32_t row = 0;
  std::uint32_t end = 0;
};

/// By start, and then by some columns as KeyTable sorts them.
struct RowOrder {
  std::size_t firstTie;
  std::size_t endOfTies;

  bool before(const Cursor& a, const Cursor& b) const {
    if (a.rows->start(a.row) != b.rows->start(b.row)) return a.rows->start(a.row) < b.rows->start(b.row);
    for (std::size_t index = firstTie; index < endOfTies; ++index) {
      const Column& x = a.rows->column(index);
      const Column& y = b.rows->column(index);
      const auto order = x.isNull(a.row) || y.isNull(b.row) ? y.isNull(b.row) <=> x.isNull(a.row)
                         : x.type == Type::String           ? x.text(a.row) <=> y.text(b.row)
                                                            : sortableWord(x, a.row) <=> sortableWord(y, b.row);
      if (std::is_neq(order)) return std::is_lt(order);
    }
    return false;
  }

  /// Where the ranks of two rows differ, they decide. A cursor at its end has the greatest.
  [[gnu::always_inline]] absl::uint128 rankOf(const Cursor& cursor) const {
    if (cursor.row == cursor.end) return absl::Uint128Max();
    const Column& tie = cursor.rows->column(firstTie);
    std::uint64_t word = 0;
    if (!tie.isNull(cursor.row))
      word = tie.type == Type::String ? leadingBytes(tie.text(cursor.row)) : sortableWord(tie, cursor.row);
    return absl::MakeUint128(cursor.rows->start(cursor.row) ^ kSignBit, word);
  }

  /// The first of a cursor's rows that is not before `pivot`.
  std::uint32_t lowerBound(Cursor cursor, const Cursor& pivot) const {
    std::uint32_t low = cursor.row;
    for (std::uint32_t high = cursor.end; low < high;) {
      cursor.row = low + (high - low) / 2;
      if (before(cursor, pivot)) {
        low = cursor.row + 1;
      } else {
        high = cursor.row;
      }
    }
    return low;
  }
};

/// Which cursor each row comes from. The cursors play a tournament in which each match keeps its loser, so after the
/// winner has moved on, only the matches on its way up are played again.
Buffer<std::uint8_t> mergedOrder(std::vector<Cursor> cursors, const RowOrder& rowOrder) {
  std::size_t rows = 0;
  for (const Cursor& cursor : cursors) rows += cursor.end - cursor.row;
  const std::size_t leaves = std::bit_ceil(cursors.size());
  cursors.resize(leaves);
  std::array<absl::uint128, kMostPartitions> ranks;
  const auto beats = [&](std::size_t a, std::size_t b) {
    if (ranks[a] != ranks[b]) [[likely]]
      return ranks[a] < ranks[b];
    return cursors[a].row < cursors[a].end && rowOrder.before(cursors[a], cursors[b]);
  };
  std::array<std::size_t, 2 * kMostPartitions> winners{};
  std::array<std::size_t, kMostPartitions> losers{};
  for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
    ranks[leaf] = rowOrder.rankOf(cursors[leaf]);
    winners[leaves + leaf] = leaf;
  }
  for (std::size_t match = leaves - 1; match > 0; --match) {
    const std::size_t second = beats(winners[2 * match + 1], winners[2 * match]) ? 1 : 0;
    winners[match] = winners[2 * match + second];
    losers[match] = winners[2 * match + 1 - second];
  }
  Buffer<std::uint8_t> order;
  order.resize(rows);
  std::size_t winner = winners[1];
  for (std::uint8_t& part : order) {
    part = static_cast<std::uint8_t>(winner);
    ++cursors[winner].row;
    ranks[winner] = rowOrder.rankOf(cursors[winner]);
    for (std::size_t match = (leaves + winner) / 2; match > 0; match /= 2) {
      // Who wins is a toss of a coin, so the two trade places without a branch.
      const std::size_t trade = (losers[match] ^ winner) & (0 - static_cast<std::size_t>(beats(losers[match], winner)));
      losers[match] ^= trade;
      winner ^= trade;
    }
  }
  return order;
}

/// `pick` gives a column of a batch. A cursor without rows is never read.
template <class Pick>
ColumnPtr interleaved(std::span<const Cursor> cursors, std::span<const std::uint8_t> order, Pick pick) {
  const ColumnPtr& model = pick(*cursors[order[0]].rows);
  if (!model) return nullptr;
  Column to(model->type);
  std::array<const Column*, kMostPartitions> from{};
  std::array<std::size_t, kMostPartitions> next{};
  std::array<const std::int64_t*, kMostPartitions> words{};
  bool isPlain = to.type != Type::String;
  std::size_t chars = 0;
  for (std::size_t part = 0; part < cursors.size(); ++part) {
    const Cursor& cursor = cursors[part];
    if (cursor.row == cursor.end) continue;
    const Column& column = *(from[part] = pick(*cursor.rows).get());
    next[part] = cursor.row;
    words[part] = column.words.data() + cursor.row;
    isPlain = isPlain && !column.hasNulls();
    if (to.type == Type::String) chars += column.text(cursor.end - 1).end() - column.text(cursor.row).begin();
  }
  to.words.reserve(order.size());
  to.chars.reserve(chars);
  if (isPlain) {
    to.words.resize(order.size());
    std::int64_t* __restrict out = to.words.data();
    for (const std::uint8_t part : order) *out++ = *words[part]++;
  } else {
    for (const std::uint8_t part : order) to.appendRow(*from[part], next[part]++);
  }
  return share(std::move(to));
}

std::vector<Close> takeCloses(std::span<PartRows> parts) {
  if (parts.size() == 1) {
    std::vector<Close> own = std::exchange(parts[0].given.closes, {});
    if (!std::ranges::is_sorted(own, {}, &Close::end)) std::ranges::stable_sort(own, {}, &Close::end);
    return own;
  }
  std::vector<Close> first = takeCloses(parts.first(parts.size() / 2));
  std::vector<Close> second = takeCloses(parts.subspan(parts.size() / 2));
  if (first.empty()) return second;
  if (second.empty()) return first;
  std::vector<Close> both(first.size() + second.size());
  const Close* a = first.data();
  const Close* b = second.data();
  Close* out = both.data();
  while (a != &first.back() + 1 && b != &second.back() + 1) {
    const std::ptrdiff_t isSecond = b->end < a->end ? 1 : 0;
    *out++ = *std::array{a, b}[isSecond];
    a += 1 - isSecond;
    b += isSecond;
  }
  out = std::copy<const Close*>(a, &first.back() + 1, out);
  std::copy<const Close*>(b, &second.back() + 1, out);
  return both;
}

/// The rows are cut at the same places in every part.
std::vector<std::vector<Cursor>> inPieces(const std::vector<Cursor>& whole, const RowOrder& order, std::size_t count) {
  const Cursor longest = std::ranges::max(whole, {}, [](const Cursor& each) { return each.end - each.row; });
  std::vector<std::vector<Cursor>> pieces(std::min<std::size_t>(count, longest.end - longest.row), whole);
  for (std::size_t piece = 1; piece < pieces.size(); ++piece) {
    Cursor pivot = longest;
    pivot.row += (longest.end - longest.row) * piece / pieces.size();
    for (std::size_t i = 0; i < whole.size(); ++i)
      pieces[piece - 1][i].end = pieces[piece][i].row = order.lowerBound(whole[i], pivot);
  }
  return pieces;
}

}  // namespace

Rejoined rejoinInOrder(std::span<PartRows> parts, std::optional<std::size_t> orderColumns, std::size_t batchRows) {
  Rejoined joined{takeCloses(parts)};
  std::vector<Cursor> whole;
  std::vector<PartRows*> owners;
  for (PartRows& part : parts) {
    if (part.given.rows.empty()) continue;
    whole.push_back({&part.given.rows, part.sent, static_cast<std::uint32_t>(part.given.rows.size())});
    owners.push_back(&part);
  }
  if (whole.empty()) return joined;
  const std::size_t width = whole[0].rows->columns.size() - (orderColumns ? 0 : 1);
  if (whole.size() == 1 && owners[0]->sent == 0) {
    joined.batches.emplace_back(std::exchange(owners[0]->given.rows, {})).columns.resize(width);
    return joined;
  }

  const RowOrder order{orderColumns ? 0 : width, orderColumns.value_or(width + 1)};
  std::optional<Cursor> last;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const Cursor newest{whole[i].rows, whole[i].end - 1, whole[i].end};
    if (!owners[i]->isComplete && (!last || order.before(newest, *last))) last = newest;
  }
  std::size_t rows = 0;
  for (Cursor& cursor : whole) {
    if (last && cursor.rows != last->rows) cursor.end = order.lowerBound(cursor, *last);
    rows += cursor.end - cursor.row;
  }
  // The pieces differ a little in size, and one that is too large would be copied once more.
  constexpr std::size_t kFewestRows = 2048;
  batchRows = std::max(batchRows, kFewestRows);
  const auto pieces = inPieces(whole, order, rows <= batchRows ? 1 : rows * 9 / 8 / batchRows + 1);
  joined.batches.resize(pieces.size());
  inParallel(pieces.size(), [&](std::size_t piece) {
    const Buffer<std::uint8_t> merged = mergedOrder(pieces[piece], order);
    if (!merged.empty())
      joined.batches[piece] = builtBy(width, [&](auto pick) { return interleaved(pieces[piece], merged, pick); });
  });
  for (std::size_t i = 0; i < owners.size(); ++i) {
    const bool isAll = whole[i].end == owners[i]->given.rows.size();
    owners[i]->sent = isAll ? 0 : whole[i].end;
    if (isAll) owners[i]->given.rows = {};
  }
  return joined;
}

Rejoined rejoinRowForRow(std::span<PartRows> parts, std::span<const std::uint8_t> order, const Batch& input,
                         const Batch& firstTaken) {
  std::vector<Cursor> cursors;
  for (const PartRows& part : parts)
    cursors.push_back({&part.given.rows, 0, static_cast<std::uint32_t>(part.given.rows.size())});
  const Batch& firstGiven = parts[order[0]].given.rows;
  Rejoined joined{takeCloses(parts)};
  joined.batches.push_back(builtBy(firstGiven.columns.size() - 1, [&](auto pick) {
    const ColumnPtr& column = pick(firstGiven);
    if (column == firstTaken.starts) return input.starts;
    const std::size_t passed = std::ranges::find(firstTaken.columns, column) - firstTaken.columns.begin();
    return passed < input.columns.size() ? input.columns[passed] : interleaved(cursors, order, pick);
  }));
  for (PartRows& part : parts) part.given.rows = {};
  return joined;
}

}  // namespace nostos
