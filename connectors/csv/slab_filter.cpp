#include "connectors/csv/slab_filter.h"

namespace nostos {

SlabFilter::SlabFilter(const Decoded& out) : out_(out), evaluator_(out.settings->filter), read_(out.columns.size()) {
  copies_.reserve(out.settings->filterColumns.size());
  for (const std::size_t column : out.settings->filterColumns)
    read_[column] = &copies_.emplace_back(out.columns[column].type);
}

const Selection* SlabFilter::fewThatPass(std::size_t rows) {
  constexpr std::size_t kSlabsBetweenTries = 16;
  if (slabsToSkip_ > 0) {
    --slabsToSkip_;
    return nullptr;
  }
  for (std::size_t i = 0; i < copies_.size(); ++i) {
    copies_[i].truncate(0);
    copies_[i].appendRange(out_.columns[out_.settings->filterColumns[i]], out_.rows, out_.rows + rows);
  }
  const Selection& passing = evaluator_.select(read_, rows);
  if (4 * passing.size() <= rows) return &passing;
  slabsToSkip_ = kSlabsBetweenTries;
  return nullptr;
}

}  // namespace nostos
