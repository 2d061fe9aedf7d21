// Sorts a stretch of input into the partitions of its keys.
#pragma once

#include <array>

#include "nostos/evaluator.h"

namespace nostos {

inline constexpr std::size_t kMostPartitions = 32;
using PartitionCounts = std::array<std::uint64_t, kMostPartitions>;

class KeyDivision {
 public:
  /// A partition's rows of the input.
  struct Share {
    /// By port.
    std::vector<Selection> rows;
    /// Of those rows, if `divide` was asked for them: their places in merged order.
    std::vector<Column> positions;
    /// In merged order, counting only these rows.
    std::vector<RowRun> runs;
  };

  /// The keys of each port.
  explicit KeyDivision(const std::vector<std::vector<ExpressionPtr>>& keys);

  std::size_t countKeys(const Input& input);
  void divide(const Input& input, std::size_t partitions, bool withPositions);

  Share& share(std::size_t partition) { return shares_[partition]; }
  std::span<const std::uint8_t> partitionOfRow(std::size_t port) const { return partitionOfRow_[port]; }
  /// Some of the last port's rows, by the partitions that they would have among the most.
  PartitionCounts sample() const;

 private:
  void hash(std::size_t port, const Batch& batch);
  void select(std::size_t port, const Batch& batch);
  void placeInOrder(const Input& input);

  std::vector<std::vector<Evaluator>> evaluators_;
  Buffer<std::uint64_t> hashes_;
  std::vector<Buffer<std::uint8_t>> partitionOfRow_;
  std::vector<Share> shares_;
};

}  // namespace nostos
