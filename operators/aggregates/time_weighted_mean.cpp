// The mean of a signal that keeps each value until it reports the next, also from one window into the following.
#include "operators/aggregates/aggregates.h"
#include "operators/state/chains.h"

namespace nostos {
namespace {

class TimeWeightedMean final : public Accumulator {
 public:
  std::size_t run(const AggregateProgram& program, std::span<const Column* const> arguments, Column& results) override {
    for (const AggregateStep& step : program.steps) {
      Signal& signal = entryFor(signals_, step.group);
      if (step.kind == AggregateStep::Kind::Add) {
        for (std::size_t row = step.first; row < step.second; ++row) {
          if (arguments[0]->isNull(row) || arguments[1]->isNull(row)) continue;
          signal.holdUntil(arguments[0]->integer(row));
          if (signal.since == kInfinity) signal.since = arguments[0]->integer(row);
          signal.value = arguments[1]->real(row);
        }
      } else if (step.kind == AggregateStep::Kind::Emit) {
        signal.holdUntil(std::min(static_cast<Time>(std::uint64_t{step.first} << 32U | step.second), kMaxTime));
        if (signal.covered == 0) {
          results.appendNull();
        } else {
          results.appendReal(signal.area / signal.covered);
        }
        signal.area = signal.covered = 0;
      } else if (step.kind == AggregateStep::Kind::Expire) {
        signal = {};
      }
    }
    return 0;
  }

  void persist(Archive& archive) override { archive(signals_); }

 private:
  struct Signal {
    double value = 0;
    /// Infinite until it has a value.
    Time since = kInfinity;
    double area = 0;
    double covered = 0;

    void holdUntil(Time time) {
      if (time <= since) return;
      const auto held = static_cast<double>(static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(since));
      area += value * held;
      covered += held;
      since = time;
    }
  };

  std::vector<Signal> signals_;
};

}  // namespace

std::unique_ptr<Accumulator> makeTimeWeightedMean() { return std::make_unique<TimeWeightedMean>(); }

}  // namespace nostos
