#include "apps/service/row_sample.h"

#include <bit>

namespace nostos {
namespace {

constexpr std::size_t kMostSampleBytes = std::size_t{4} << 20U;

}  // namespace

bool RowSample::keeps(std::uint64_t position) const {
  // Multiples of the golden ratio spread evenly over any stretch and any stride.
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  return static_cast<unsigned>(std::countl_zero((position + 1) * kGoldenRatio)) >= halvings_;
}

void RowSample::keep(const Batch& batch, std::size_t row, std::uint64_t position) {
  kept_.appendRange(batch, row, row + 1);
  positions_.push_back(position);
  keptBytes_ += rowBytes(batch, row);
}

void RowSample::halve() {
  ++halvings_;
  const Batch all = kept_.take();
  const std::vector<std::uint64_t> positions = std::exchange(positions_, {});
  keptBytes_ = 0;
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (keeps(positions[row])) keep(all, row, positions[row]);
  }
}

void RowSample::append(const Batch& batch) {
  for (std::size_t row = 0; row < batch.size(); ++row, ++total_) {
    if (!keeps(total_)) continue;
    keep(batch, row, total_);
    if (kept_.size() > mostRows_ || keptBytes_ > kMostSampleBytes) halve();
  }
  if (!batch.empty()) newest_ = batch;
}

std::vector<Batch> RowSample::rows() const {
  std::vector batches{BatchBuilder(kept_).take()};
  if (total_ > 0 && !keeps(total_ - 1)) batches.push_back(newest_.slice(newest_.size() - 1, newest_.size()));
  return batches;
}

}  // namespace nostos
