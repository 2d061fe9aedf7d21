#include "operators/state/key_division.h"

#include <algorithm>
#include <array>

#include "operators/state/sortable_word.h"

namespace nostos {
namespace {

/// Saved state depends on it, so it cannot be a library's unspecified hash.
void mixInto(std::span<std::uint64_t> hashes, const Column& column) {
  const auto mixAll = [&](auto wordOf) {
    constexpr std::uint64_t kMultiplier = 0xD6E8FEB86659FD93U;
    const bool hasNulls = column.hasNulls();
    for (std::size_t row = 0; row < hashes.size(); ++row) {
      const std::uint64_t word = hasNulls && column.isNull(row) ? 0 : wordOf(row);
      hashes[row] = (std::rotl(hashes[row], 23) ^ word ^ (word >> 32U)) * kMultiplier;
    }
  };
  if (column.type == Type::Double) return mixAll([&](std::size_t row) { return sortableReal(column.real(row)); });
  if (column.type != Type::String)
    return mixAll([words = column.words.data()](std::size_t row) { return words[row] ^ kSignBit; });
  mixAll([&](std::size_t row) {
    std::uint64_t word = 0;
    for (const char byte : column.text(row)) word = word * 31 + static_cast<unsigned char>(byte);
    return word;
  });
}

std::uint8_t partitionOf(std::uint64_t hash, std::size_t partitions) { return (hash >> 32U) * partitions >> 32U; }

}  // namespace

KeyDivision::KeyDivision(const std::vector<std::vector<ExpressionPtr>>& keys) : partitionOfRow_(keys.size()) {
  for (const std::vector<ExpressionPtr>& ofPort : keys) evaluators_.emplace_back(ofPort.begin(), ofPort.end());
}

void KeyDivision::hash(std::size_t port, const Batch& batch) {
  hashes_.clear();
  hashes_.resize(batch.size(), 0);
  for (Evaluator& key : evaluators_[port]) mixInto(hashes_, *key.evaluate(batch));
}

std::size_t KeyDivision::countKeys(const Input& input) {
  std::vector<std::uint64_t> all;
  for (std::size_t port = 0; port < evaluators_.size(); ++port) {
    if (input.batch(port).empty()) continue;
    hash(port, input.batch(port));
    all.insert(all.end(), hashes_.begin(), hashes_.end());
  }
  std::ranges::sort(all);
  return all.size() - std::ranges::unique(all).size();
}

void KeyDivision::tally(std::span<std::uint64_t, kMostPartitions> rows) const {
  constexpr std::size_t kSample = 256;
  for (std::size_t row = 0; row < std::min(kSample, hashes_.size()); ++row)
    ++rows[partitionOf(hashes_[row], kMostPartitions)];
}

void KeyDivision::divide(const Input& input, std::size_t partitions, std::optional<std::int64_t> firstPosition) {
  const std::size_t ports = evaluators_.size();
  if (shares_.empty()) shares_.resize(partitions, {std::vector<Selection>(ports), std::vector<Column>(ports)});
  for (Share& share : shares_) {
    share.runs.clear();
    for (Selection& rows : share.rows) rows.clear();
  }
  hashes_.clear();
  for (std::size_t port = 0; port < ports; ++port) {
    if (!input.batch(port).empty()) select(port, input.batch(port));
  }
  if (input.runs.size() > 1) return placeInOrder(input, firstPosition.value_or(0));
  if (input.runs.empty()) return;
  const std::uint32_t port = input.runs[0].port;
  for (Share& share : shares_) {
    const Selection& rows = share.rows[port];
    if (!rows.empty()) share.runs.push_back({port, 0, static_cast<std::uint32_t>(rows.size())});
    if (!firstPosition) continue;
    share.positions[port].words.resize(rows.size());
    std::ranges::transform(rows, share.positions[port].words.begin(),
                           [first = *firstPosition](std::uint32_t row) { return first + row; });
  }
}

void KeyDivision::select(std::size_t port, const Batch& batch) {
  hash(port, batch);
  const auto rows = static_cast<std::uint32_t>(batch.size());
  const std::size_t partitions = shares_.size();
  partitionOfRow_[port].resize(rows);
  std::uint8_t* __restrict ofRow = partitionOfRow_[port].data();
  const std::uint64_t* hashes = hashes_.data();
  for (std::uint32_t row = 0; row < rows; ++row) ofRow[row] = partitionOf(hashes[row], partitions);
  // Room for all rows in each saves counting them first, and what is not written is never touched.
  std::array<std::uint32_t*, kMostPartitions> next{};
  for (std::size_t partition = 0; partition < partitions; ++partition) {
    shares_[partition].rows[port].reserve(rows);
    next[partition] = shares_[partition].rows[port].data();
  }
  for (std::uint32_t row = 0; row < rows; ++row) *next[ofRow[row]]++ = row;
  for (std::size_t partition = 0; partition < partitions; ++partition) {
    Selection& selected = shares_[partition].rows[port];
    selected.resize(next[partition] - selected.data());
  }
}

void KeyDivision::placeInOrder(const Input& input, std::int64_t position) {
  for (Share& share : shares_) {
    for (std::size_t port = 0; port < share.rows.size(); ++port) {
      share.positions[port].words.clear();
      share.positions[port].words.reserve(share.rows[port].size());
    }
  }
  for (const RowRun& run : input.runs) {
    const std::uint8_t* ofRow = partitionOfRow_[run.port].data();
    for (std::uint32_t row = run.begin; row < run.end; ++row) {
      Share& share = shares_[ofRow[row]];
      Buffer<std::int64_t>& positions = share.positions[run.port].words;
      const auto own = static_cast<std::uint32_t>(positions.size());
      positions.push_back(position++);
      if (share.runs.empty() || share.runs.back().port != run.port) share.runs.push_back({run.port, own, own});
      ++share.runs.back().end;
    }
  }
}

}  // namespace nostos
