// Functions that keep a count for each distinct value of a group. Like percentiles they do not merge.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>

#include "nostos/catalogue.h"
#include "operators/aggregates/aggregates.h"
#include "operators/state/chains.h"
#include "operators/state/sortable_word.h"

namespace nostos {
namespace {

enum class Counted : std::uint8_t { Distinct, Mode, Quantile };

/// A Key is a text, or a number's sortable word.
template <class Key>
class ValueCounts final : public Accumulator {
 public:
  ValueCounts(Counted what, bool tumbling) : what_(what), tumbling_(tumbling) {}

  std::size_t run(const AggregateProgram& program, std::span<const Column* const> arguments, Column& results) override {
    for (const AggregateStep& step : program.steps) {
      Counts& counts = entryFor(groups_, step.group);
      if (step.kind == AggregateStep::Kind::Add) {
        for (std::size_t row = step.first; row < step.second; ++row) add(step, arguments, row, counts);
      } else if (step.kind == AggregateStep::Kind::Emit) {
        finish(counts, results);
      } else if (step.kind == AggregateStep::Kind::Clear && tumbling_) {
        counts.clear();
      } else if (step.kind == AggregateStep::Kind::Expire && !tumbling_) {
        for (const Key& key : std::exchange(entryFor(slots_, step.slot), {})) {
          if (const auto found = counts.find(key); --found->second == 0) counts.erase(found);
        }
      }
    }
    return 0;
  }

  void persist(Archive& archive) override { archive(groups_, slots_, fraction_); }

 private:
  using Counts = absl::flat_hash_map<Key, std::int64_t>;
  static constexpr bool kIsText = std::is_same_v<Key, std::string>;

  void add(const AggregateStep& step, std::span<const Column* const> arguments, std::size_t row, Counts& counts) {
    if (arguments.front()->isNull(row) || arguments.back()->isNull(row)) return;
    if (what_ == Counted::Quantile) fraction_ = arguments[1]->real(row);
    Key key{};
    if constexpr (kIsText) {
      key = arguments[0]->text(row);
    } else {
      key = sortableWord(*arguments[0], row);
    }
    if (!tumbling_) entryFor(slots_, step.slot).push_back(key);
    ++counts[std::move(key)];
  }

  void finish(const Counts& counts, Column& results) const {
    if (what_ == Counted::Distinct) return results.appendInteger(std::ssize(counts));
    if (counts.empty()) return results.appendNull();
    std::vector<std::pair<Key, std::int64_t>> sorted(counts.begin(), counts.end());
    std::ranges::sort(sorted);
    auto chosen = std::ranges::max_element(sorted, {}, &std::pair<Key, std::int64_t>::second);
    if (what_ == Counted::Quantile) {
      double total = 0;
      for (const auto& entry : sorted) total += static_cast<double>(entry.second);
      auto wanted = static_cast<std::int64_t>(total - std::floor(total - total * fraction_));
      for (chosen = sorted.begin(); wanted > chosen->second; ++chosen) wanted -= chosen->second;
    }
    if constexpr (kIsText) {
      results.appendText(chosen->first);
    } else if (results.type == Type::Double) {
      results.appendReal(realOfSortable(chosen->first));
    } else {
      results.appendInteger(static_cast<std::int64_t>(chosen->first ^ kSignBit));
    }
  }

  Counted what_;
  bool tumbling_;
  double fraction_ = 0;
  std::vector<Counts> groups_;
  /// The values that each pane has brought.
  std::vector<std::vector<Key>> slots_;
};

}  // namespace

std::optional<BoundAggregate> bindCountingFunction(std::string_view name, std::span<const Type> types, bool tumbling) {
  constexpr std::array<std::string_view, 3> kNames{"COUNT_DISTINCT", "MODE", "QUANTILE_DISC"};
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  const auto what = static_cast<Counted>(found - kNames.begin());
  BoundAggregate bound{{types[0]}, what == Counted::Distinct ? Type::Long : types[0]};
  if (what == Counted::Quantile) bound.arguments.push_back(Type::Double);
  bound.make = [what, tumbling, isText = types[0] == Type::String]() -> std::unique_ptr<Accumulator> {
    if (isText) return std::make_unique<ValueCounts<std::string>>(what, tumbling);
    return std::make_unique<ValueCounts<std::uint64_t>>(what, tumbling);
  };
  return bound;
}

void addCountingFunctions(Catalogue& catalogue) {
  catalogue.add(AggregateSpec{"COUNT_DISTINCT", "The number of different values.", 1, true});
  catalogue.add(AggregateSpec{"MODE", "The most frequent value, and the least of several.", 1, true});
  catalogue.add(AggregateSpec{
      "QUANTILE_DISC", "Of ['value', 'share'], the least value that this share of them do not exceed.", 2, true});
}

}  // namespace nostos
