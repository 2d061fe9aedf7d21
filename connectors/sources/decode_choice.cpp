#include "connectors/sources/decode_choice.h"

#include <algorithm>
#include <map>

#include "nostos/clock.h"
#include "nostos/text.h"
#include "operators/expressions/expression.h"

namespace nostos {
namespace {

class AdaptingDecoder final : public Decoder {
 public:
  AdaptingDecoder(const DecodeSettings& whole, std::shared_ptr<const Decoder> ofWhole, DecodeChoice::Opener open)
      : whole_(&whole), ofWhole_(std::move(ofWhole)), open_(std::move(open)) {}

  std::size_t decode(std::string_view bytes, std::size_t stop, bool last, Decoded& out) const override {
    return decoderFor(out).decode(bytes, stop, last, out);
  }
  void decodeMessage(std::string_view bytes, Decoded& out) const override { decoderFor(out).decodeMessage(bytes, out); }
  std::size_t wholeRecords(std::string_view bytes) const override { return ofWhole_->wholeRecords(bytes); }
  std::size_t guessBoundary(std::string_view bytes) const override { return ofWhole_->guessBoundary(bytes); }
  bool isBeyondRepair(std::string_view bytes) const override { return ofWhole_->isBeyondRepair(bytes); }

 private:
  const Decoder& decoderFor(const Decoded& out) const {
    if (out.settings == whole_) return *ofWhole_;
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const Decoder>& decoder = others_[out.settings];
    if (!decoder) decoder = open_(*out.settings);
    return *decoder;
  }

  const DecodeSettings* whole_;
  std::shared_ptr<const Decoder> ofWhole_;
  DecodeChoice::Opener open_;
  mutable std::mutex mutex_;
  mutable std::map<const DecodeSettings*, std::shared_ptr<const Decoder>> others_;
};

/// Whether computing it twice costs less than building a text does.
bool isCheap(const ExpressionPtr& expression) {
  static const std::vector<std::string_view> kCheap{"=", "!=", "<", "<=",  ">",  ">=",  "+",      "-",
                                                    "*", "/",  "%", "and", "or", "not", "isnull", "todouble"};
  return expression->kind != Expression::Kind::Call ||
         (std::ranges::count(kCheap, expression->function) > 0 && std::ranges::all_of(expression->arguments, isCheap));
}

void setFilter(DecodeSettings& settings, const ExpressionPtr& predicate) {
  // The year or the pass of a repeated hour may be settled only after decoding.
  const auto isFinal = [&](std::size_t column) {
    return column < settings.schema.size() && settings.schema[column].type != Type::Timestamp;
  };
  std::vector<ExpressionPtr> terms = conjunctsOf(predicate);
  std::erase_if(terms, [&](const ExpressionPtr& term) {
    return !isCheap(term) || !std::ranges::all_of(columnsOf(*term), isFinal);
  });
  if (terms.empty()) return;
  const ExpressionPtr filter = conjunctionOf(terms);
  const std::vector<std::size_t> read = columnsOf(*filter);
  for (std::size_t column = 0; column < settings.schema.size(); ++column) {
    if (!settings.used[column] || settings.schema[column].type != Type::String || std::ranges::count(read, column) > 0)
      continue;
    settings.filter = filter;
    settings.filterColumns = read;
  }
}

}  // namespace

void DecodeChoice::require(Demand demand) {
  DecodeSettings wanted = whole_;
  for (std::size_t column = 0; column < wanted.mayBeBad.size(); ++column)
    wanted.used[column] = !wanted.mayBeBad[column] || demand.columns[column];
  if (demand.filter) setFilter(wanted, demand.filter);
  const auto isWanted = [&](const DecodeSettings& known) {
    const auto identityOf = [](const ExpressionPtr& filter) { return filter ? expressionIdentity(*filter) : ""; };
    return known.used == wanted.used && identityOf(known.filter) == identityOf(wanted.filter);
  };
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find_if(narrower_, isWanted);
  least_ = isWanted(whole_) ? &whole_ : known != narrower_.end() ? &*known : &narrower_.emplace_back(std::move(wanted));
  followers_ = std::move(demand.followers);
}

const DecodeSettings& DecodeChoice::settingsFor(std::uint64_t bytesRead, bool isNearEnd) {
  const std::scoped_lock lock(mutex_);
  if (least_ == &whole_ || followers_.empty()) return *least_;
  const bool isSpared = isBusy(bytesRead) && !isNearEnd &&
                        std::ranges::none_of(followers_, [](const auto& isFollowed) { return isFollowed(); });
  return isSpared ? *least_ : whole_;
}

bool DecodeChoice::isBusy(std::uint64_t bytesRead) {
  constexpr double kCheapBytesEachSecond = 2e6;
  constexpr double kCheapBurst = 16e6;
  const std::int64_t now = steadyNow();
  const double drained = kCheapBytesEachSecond * secondsOf(now - std::exchange(seenAt_, now));
  bytesRead = std::max(bytesRead, bytesSeen_);
  const auto added = static_cast<double>(bytesRead - std::exchange(bytesSeen_, bytesRead));
  excess_ = std::min(std::max(excess_ - drained, 0.0) + added, kCheapBurst + kCheapBytesEachSecond);
  return excess_ > kCheapBurst;
}

std::shared_ptr<const Decoder> DecodeChoice::adapting(std::shared_ptr<const Decoder> ofWhole, Opener open) const {
  return std::make_shared<AdaptingDecoder>(whole_, std::move(ofWhole), std::move(open));
}

}  // namespace nostos
