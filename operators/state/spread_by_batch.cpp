#include "operators/state/spread_by_batch.h"

#include "operators/state/gathered_output.h"
#include "runtime/staged_operator.h"

namespace nostos {
namespace {

class SpreadByBatch final : public StagedOperator {
 public:
  explicit SpreadByBatch(std::function<std::unique_ptr<Operator>()> make) : make_(std::move(make)) {
    idle_.push_back(make_());
  }

  void process(const Input& input, Output& output) override {
    const std::size_t rows = input.batch().size();
    if (rows < kFewestTimedRows) return idle_.back()->process(input, output);
    const std::int64_t began = steadyNow();
    idle_.back()->process(input, output);
    noteCost(steadyNow() - began, rows);
  }

  bool isWorthRound(const Input& input, const Output& /*output*/) override {
    constexpr double kWorthAHop = 15 * kMicrosecond;
    return input.batch().size() >= kFewestTimedRows &&
           costOfRow_ * static_cast<double>(input.batch().size()) > kWorthAHop;
  }

  std::unique_ptr<Round> begin(const Input& input, Output& /*output*/) override {
    if (idle_.empty()) idle_.push_back(make_());
    auto round = std::make_unique<OneBatch>(*this, std::move(idle_.back()), input);
    idle_.pop_back();
    return round;
  }

 private:
  static constexpr std::size_t kFewestTimedRows = 512;

  struct OneBatch final : Round {
    OneBatch(SpreadByBatch& whole, std::unique_ptr<Operator> lent, const Input& input)
        : owner(whole), copy(std::move(lent)), batch(input.batch()), heartbeat(input.heartbeat) {}

    void divide() override {
      const RowRun all{0, 0, static_cast<std::uint32_t>(batch.size())};
      const std::int64_t began = steadyNow();
      copy->process({.batches = {&batch, 1}, .runs = {&all, batch.empty() ? 0U : 1U}, .heartbeat = heartbeat}, given);
      taken = steadyNow() - began;
    }

    Time emit(Output& output) override {
      if (batch.size() >= kFewestTimedRows) owner.noteCost(taken, batch.size());
      owner.idle_.push_back(std::move(copy));
      output.countFailures(given.failures);
      output.emit(std::move(given.rows));
      return heartbeat;
    }

    SpreadByBatch& owner;
    std::unique_ptr<Operator> copy;
    Batch batch;
    Time heartbeat;
    GatheredOutput given;
    Duration taken = 0;
  };

  void noteCost(Duration taken, std::size_t rows) {
    costOfRow_ += (static_cast<double>(taken) / static_cast<double>(rows) - costOfRow_) / 4;
  }

  std::function<std::unique_ptr<Operator>()> make_;
  std::vector<std::unique_ptr<Operator>> idle_;
  double costOfRow_ = 0;
};

}  // namespace

std::unique_ptr<Operator> spreadByBatch(std::function<std::unique_ptr<Operator>()> make) {
  return std::make_unique<SpreadByBatch>(std::move(make));
}

}  // namespace nostos
