#include "operators/state/key_division.h"

#include <algorithm>
#include <array>

#include "operators/state/sortable_word.h"

namespace nostos {
namespace {

/// Eight bytes as the digits of a number in base 31, the first the highest. Neighbours are joined in pairs, thrice.
std::uint64_t asBase31(std::uint64_t bytes) {
  const std::uint64_t pairs = (bytes & 0x00FF00FF00FF00FFU) * 31 + (bytes >> 8U & 0x00FF00FF00FF00FFU);
  const std::uint64_t fours = (pairs & 0x0000FFFF0000FFFFU) * (31 * 31) + (pairs >> 16U & 0x0000FFFF0000FFFFU);
  return (fours & 0xFFFFFFFFU) * (31 * 31 * 31 * 31) + (fours >> 32U);
}

/// All bytes of a text as such a number.
std::uint64_t wordOfText(const Column& column, std::size_t row) {
  constexpr std::size_t kStep = 2 * sizeof(std::uint64_t);
  constexpr std::uint64_t kEightDigits = 852'891'037'441;
  static constexpr auto kZerosThenOnes = [] {
    std::array<unsigned char, 2 * kStep> bytes{};
    std::fill_n(bytes.begin() + kStep, kStep, 0xFF);
    return bytes;
  }();
  const std::string_view text = column.text(row);
  std::uint64_t word = 0;
  // The first step is short, and reads what lies before the text as zeros.
  std::size_t length = (text.size() + kStep - 1) % kStep + 1;
  if (text.empty() || text.data() + length - column.chars.data() < std::ptrdiff_t{kStep}) {
    for (const char byte : text) word = word * 31 + static_cast<unsigned char>(byte);
    return word;
  }
  for (std::size_t end = length; end <= text.size(); end += length = kStep) {
    std::array<std::uint64_t, 2> halves;
    std::array<std::uint64_t, 2> masks;
    std::memcpy(halves.data(), text.data() + end - kStep, kStep);
    std::memcpy(masks.data(), kZerosThenOnes.data() + length, kStep);
    word = (word * kEightDigits + asBase31(halves[0] & masks[0])) * kEightDigits + asBase31(halves[1] & masks[1]);
  }
  return word;
}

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
  mixAll([&](std::size_t row) { return wordOfText(column, row); });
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

PartitionCounts KeyDivision::sample() const {
  constexpr std::size_t kSample = 256;
  PartitionCounts rows{};
  for (std::size_t row = 0; row < std::min(kSample, hashes_.size()); ++row)
    ++rows[partitionOf(hashes_[row], kMostPartitions)];
  return rows;
}

void KeyDivision::divide(const Input& input, std::size_t partitions, bool withPositions) {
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
  if (input.runs.size() > 1) return placeInOrder(input);
  if (input.runs.empty()) return;
  const std::uint32_t port = input.runs[0].port;
  for (Share& share : shares_) {
    const Selection& rows = share.rows[port];
    if (!rows.empty()) share.runs.push_back({port, 0, static_cast<std::uint32_t>(rows.size())});
    if (!withPositions) continue;
    share.positions[port].words.resize(rows.size());
    std::ranges::copy(rows, share.positions[port].words.begin());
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

void KeyDivision::placeInOrder(const Input& input) {
  for (Share& share : shares_) {
    for (std::size_t port = 0; port < share.rows.size(); ++port) {
      share.positions[port].words.clear();
      share.positions[port].words.reserve(share.rows[port].size());
    }
  }
  std::int64_t position = 0;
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
