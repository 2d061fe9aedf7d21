#include "bindings/c/arrow_table.h"

#include <fmt/format.h>

#include "operators/expressions/vector_loops.h"

namespace nostos::c {
namespace {

/// Releases an Arrow structure with its last owner.
template <class Structure>
std::shared_ptr<Structure> owning(const Structure& structure = {}) {
  return {new Structure(structure), [](Structure* owned) {
            if (owned->release != nullptr) owned->release(owned);
            delete owned;
          }};
}

}  // namespace

ArrowScan ArrowScan::of(ArrowArrayStream& stream, const std::string& name) {
  if (stream.release == nullptr) throw UsageError("the Arrow stream has been released");
  const std::shared_ptr<ArrowArrayStream> owned = owning(stream);
  stream.release = nullptr;
  const auto checkStatus = [owned, name](int status) {
    if (status == 0) return;
    const char* cause = owned->get_last_error(owned.get());
    throw IoError(fmt::format("cannot read {}: {}", name, cause != nullptr ? cause : "its stream has failed"));
  };
  const auto schema = owning<ArrowSchema>();
  checkStatus(owned->get_schema(owned.get(), schema.get()));
  return {arrowColumnsOf(*schema), [owned, checkStatus]() -> ArrowBatch {
            const auto array = owning<ArrowArray>();
            checkStatus(owned->get_next(owned.get(), array.get()));
            return array->release != nullptr ? array : nullptr;
          }};
}

bool forEachStretch(ArrowScan& scan,
                    const std::function<bool(const ArrowBatch&, std::int64_t first, std::int64_t count)>& take) {
  constexpr std::int64_t kRows = 8192;
  while (const ArrowBatch batch = scan.next()) {
    for (std::int64_t first = 0; first < batch->length; first += kRows) {
      if (!take(batch, first, std::min(kRows, batch->length - first))) return false;
    }
  }
  return true;
}

std::shared_ptr<ArrowTable> ArrowTable::inMemory(ArrowScan scan) {
  const auto batches = std::make_shared<std::vector<ArrowBatch>>();
  while (ArrowBatch batch = scan.next()) batches->push_back(std::move(batch));
  return std::make_shared<ArrowTable>(std::move(scan.columns), [batches](const std::vector<ArrowColumn>& wanted) {
    return ArrowScan{wanted, [batches, next = std::size_t{0}]() mutable {
                       return next < batches->size() ? (*batches)[next++] : nullptr;
                     }};
  });
}

ArrowScan ArrowTable::scan(const std::vector<std::size_t>& wanted) const {
  std::vector<ArrowColumn> columns;
  columns.reserve(wanted.size());
  for (const std::size_t position : wanted) columns.push_back(columns_[position]);
  return scanner_(columns);
}

ArrowTable::TimeSurvey ArrowTable::surveyTime(std::size_t column, Duration unit) {
  const std::scoped_lock lock(mutex_);
  if (surveys_.contains({column, unit})) return surveys_.at({column, unit});
  TimeSurvey survey;
  ArrowScan times = scan({column});
  Time last = kBeginning;
  try {
    forEachStretch(times, [&](const ArrowBatch& batch, std::int64_t first, std::int64_t count) {
      const Column starts = times.columns[0].read(*batch, first, count, Type::Timestamp, unit);
      if (starts.hasNulls()) throw DataError(fmt::format("column {}: it has nulls", columns_[column].name()));
      survey.isSorted = survey.isSorted && starts.words[0] >= last && risesWithin(starts.words, 0, kInfinity);
      last = starts.words.back();
      return true;
    });
  } catch (const DataError& error) {
    survey.problem = error.what();
  }
  return surveys_[{column, unit}] = survey;
}

void ArrowTable::noteRead(std::size_t column) {
  const std::scoped_lock lock(mutex_);
  if (unfit_.contains(column)) throw DataError(unfit_.at(column));
  read_.insert(column);
}

void ArrowTable::noteUnfit(std::size_t column, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  if (read_.contains(column)) throw DataError(cause);
  unfit_.emplace(column, cause);
}

}  // namespace nostos::c
