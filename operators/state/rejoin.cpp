#include "operators/state/rejoin.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "nostos/error.h"
#include "runtime/parallel.h"

namespace nostos {
namespace {

constexpr std::size_t kRowsWorthThreads = 2048;

struct Cursor {
  const Batch* rows;
  const Keys* ties;
  std::uint32_t row;
  std::uint32_t end;

  bool before(const Cursor& other) const {
    const Time start = rows->start(row);
    const Time otherStart = other.rows->start(other.row);
    return start != otherStart ? start < otherStart : ties->less(row, *other.ties, other.row);
  }
};

/// The first of a cursor's rows that is not before `pivot`.
std::uint32_t lowerBound(Cursor cursor, const Cursor& pivot) {
  std::uint32_t low = cursor.row;
  for (std::uint32_t high = cursor.end; low < high;) {
    cursor.row = low + (high - low) / 2;
    if (cursor.before(pivot)) {
      low = cursor.row + 1;
    } else {
      high = cursor.row;
    }
  }
  return low;
}

/// Which cursor each row comes from.
Buffer<std::uint8_t> mergedOrder(std::vector<Cursor> cursors) {
  Buffer<std::uint8_t> order;
  std::vector<std::uint8_t> live;
  for (std::size_t i = 0; i < cursors.size(); ++i) {
    if (cursors[i].row < cursors[i].end) live.push_back(i);
  }
  while (!live.empty()) {
    std::size_t first = 0;
    for (std::size_t i = 1; i < live.size(); ++i) first = cursors[live[i]].before(cursors[live[first]]) ? i : first;
    Cursor& cursor = cursors[live[first]];
    order.push_back(live[first]);
    if (++cursor.row == cursor.end) live.erase(live.begin() + static_cast<std::ptrdiff_t>(first));
  }
  return order;
}

template <class Pick>
ColumnPtr interleaved(const std::vector<Cursor>& cursors, const Buffer<std::uint8_t>& order, Pick pick) {
  if (!pick(*cursors[0].rows)) return nullptr;
  Column to(pick(*cursors[0].rows)->type);
  std::vector<const Column*> from;
  std::vector<std::size_t> next;
  for (const Cursor& cursor : cursors) {
    from.push_back(pick(*cursor.rows).get());
    next.push_back(cursor.row);
  }
  if (to.type == Type::String || std::ranges::any_of(from, &Column::hasNulls)) {
    for (const std::uint8_t part : order) to.appendRow(*from[part], next[part]++);
  } else {
    to.words.resize(order.size());
    std::int64_t* __restrict out = to.words.data();
    for (const std::uint8_t part : order) *out++ = from[part]->words[next[part]++];
  }
  return share(std::move(to));
}

Batch merged(const std::vector<Cursor>& cursors, std::size_t width) {
  const Buffer<std::uint8_t> order = mergedOrder(cursors);
  Batch batch{{},
              interleaved(cursors, order, std::mem_fn(&Batch::starts)),
              interleaved(cursors, order, std::mem_fn(&Batch::ends))};
  for (std::size_t i = 0; i < width; ++i) {
    batch.columns.push_back(
        interleaved(cursors, order, [&](const Batch& rows) -> const ColumnPtr& { return rows.columns[i]; }));
  }
  return batch;
}

/// In order of their ends, which spares the runtime a sort.
void passCloses(std::span<PartRows* const> parts, Output& output) {
  std::vector<Close> all;
  std::vector<Close> longer;
  for (PartRows* part : parts) {
    if (!std::ranges::is_sorted(part->closes, {}, &Close::end)) std::ranges::stable_sort(part->closes, {}, &Close::end);
    longer.resize(all.size() + part->closes.size());
    std::ranges::merge(all, part->closes, longer.begin(), {}, &Close::end, &Close::end);
    all.swap(longer);
    part->closes.clear();
  }
  for (const Close& close : all) output.close(close.token, close.end);
}

}  // namespace

void PartRows::add(Batch batch) {
  if (batch.empty()) return;
  // A part is told that batches are huge, so it emits once.
  if (!rows_.empty()) throw LimitError("one batch of input gives more than a billion rows");
  rows_ = std::move(batch);
}

Batch& PartRows::finish(std::optional<std::size_t> orderColumns) {
  std::vector<std::size_t> columns(orderColumns.value_or(1));
  std::iota(columns.begin(), columns.end(), orderColumns ? 0 : rows_.columns.size() - 1);
  ties_.assign(rows_, columns);
  return rows_;
}

void rejoin(std::span<PartRows* const> parts, bool dropsLastColumn, Output& output) {
  std::vector<Cursor> whole;
  std::vector<PartRows*> owners;
  std::optional<Cursor> last;
  for (PartRows* part : parts) {
    if (part->empty()) continue;
    const auto end = static_cast<std::uint32_t>(part->rows_.size());
    whole.push_back({&part->rows_, &part->ties_, part->sent_, end});
    owners.push_back(part);
    const Cursor newest{&part->rows_, &part->ties_, end - 1, end};
    if (!part->isComplete && (!last || newest.before(*last))) last = newest;
  }
  if (whole.empty()) return passCloses(parts, output);
  std::size_t rows = 0;
  for (Cursor& cursor : whole) {
    if (last && cursor.rows != last->rows) cursor.end = lowerBound(cursor, *last);
    rows += cursor.end - cursor.row;
  }

  // The rows are cut at the same places in every part, so that each piece can be merged on a thread of its own.
  const std::size_t count = rows < kRowsWorthThreads ? 1 : std::max(parallelism(), rows / output.batchRows() + 1);
  std::vector<std::vector<Cursor>> pieces(std::min(count, rows / kRowsWorthThreads + 2), whole);
  const Cursor longest = std::ranges::max(whole, {}, [](const Cursor& each) { return each.end - each.row; });
  for (std::size_t piece = 1; piece < pieces.size(); ++piece) {
    Cursor pivot = longest;
    pivot.row += (longest.end - longest.row) * piece / pieces.size();
    for (std::size_t i = 0; i < whole.size(); ++i)
      pieces[piece - 1][i].end = pieces[piece][i].row = lowerBound(whole[i], pivot);
  }
  const std::size_t width = whole[0].rows->columns.size() - (dropsLastColumn ? 1 : 0);
  std::vector<Batch> batches(pieces.size());
  const auto work = [&](std::size_t task) {
    if (task == 0) return passCloses(parts, output);
    batches[task - 1] = merged(pieces[task - 1], width);
  };
  if (rows < kRowsWorthThreads) {
    work(0);
    work(1);
  } else {
    inParallel(pieces.size() + 1, work);
  }
  for (std::size_t i = 0; i < owners.size(); ++i) {
    const bool isAll = whole[i].end == owners[i]->rows_.size();
    owners[i]->sent_ = isAll ? 0 : whole[i].end;
    if (isAll) owners[i]->rows_ = {};
  }
  for (Batch& batch : batches) output.emit(std::move(batch));
}

}  // namespace nostos
