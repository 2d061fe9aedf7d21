#include "connectors/builtin_connectors.h"
#include "connectors/kit/descriptor.h"

namespace nostos {
namespace {

class TimerReader final : public Reader {
 public:
  TimerReader(Duration period, bool countsFromStart) : period_(period), countsFromStart_(countsFromStart) {}

  void read(Intake& intake) override {
    const Time origin = countsFromStart_ ? wallNow() : 0;
    Time due = steadyNow();
    for (std::uint64_t number = 1;; ++number) {
      intake.add(std::to_string((wallNow() - origin) / intake.unit()), number);
      if (!intake.submit()) return;
      // Ticks that a slow plan has missed are not made up for.
      due = std::max(due + period_, steadyNow());
      while (steadyNow() < due) {
        if (!intake.wait(std::max<Duration>(due - steadyNow(), 0))) return;
      }
    }
  }

 private:
  Duration period_;
  bool countsFromStart_;
};

SourceBinding bindTimer(Options& options) {
  const Literal& given = options.get("period");
  const Duration period = given.asDuration(kMillisecond);
  if (period < kMillisecond || period > 365 * kDay) given.fail("'period' must be from 1ms to 365 days");
  return {.origin = "timer",
          .open = [period, fromStart = options.flag("timeFromStart", false)](const ReaderSettings& /*settings*/) {
            return std::make_unique<TimerReader>(period, fromStart);
          }};
}

}  // namespace

TransportSpec timerTransport() {
  return {.name = "Timer",
          .help = "A row at a steady pace, whose one column is the clock's time in base units.",
          .sourceParameters = {ParameterSpec::of(ParameterSpec::Role::TimeSpan, "period", "Timer: from row to row."),
                               {"timeFromStart", "Boolean", "Timer: counts from the start of the run, not from 1970."}},
          .bindSource = bindTimer};
}

}  // namespace nostos
