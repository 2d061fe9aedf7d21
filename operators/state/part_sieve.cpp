#include "operators/state/part_sieve.h"

namespace nostos {

void PartSieve::apply(GatheredOutput& given, bool mayDropRows) {
  if (firstSifted_ != kInfinity) {
    std::erase_if(given.closes,
                  [&](const Close& close) { return close.token >= firstSifted_ && passed_.erase(close.token) == 0; });
  }
  if (given.rows.empty()) return;
  const Selection* passing = mayDropRows ? keptOf([&] { return given.rows; }) : nullptr;
  if (passing == nullptr) {
    firstSifted_ = kInfinity;
    return passed_.clear();
  }
  if (ownsTokens_ && given.rows.ends) noteOpenRows(given.rows, *passing);
  given.rows = given.rows.filter(*passing);
}

const Selection* PartSieve::keptOf(const std::function<Batch()>& rows) {
  constexpr double kWorthTestingTwice = 0.7;
  if (!backoff_.allowsTry()) return nullptr;
  const Batch tested = rows();
  const Selection* passing = sieve_(tested);
  const std::size_t kept = passing != nullptr ? passing->size() : tested.size();
  countDropped_(tested.size() - kept);
  passingShare_ += (static_cast<double>(kept) / static_cast<double>(tested.size()) - passingShare_) / 8;
  if (passingShare_ > kWorthTestingTwice) backoff_.noteFailure();
  return passing;
}

void PartSieve::noteOpenRows(const Batch& all, const Selection& passing) {
  const Buffer<Time>& ends = all.ends->words;
  if (firstSifted_ == kInfinity) {
    if (const Time* first = std::ranges::find_if(ends, isOpen); first != ends.end()) firstSifted_ = *first;
  }
  for (const std::uint32_t row : passing) {
    if (isOpen(ends[row])) passed_.insert(ends[row]);
  }
}

}  // namespace nostos
