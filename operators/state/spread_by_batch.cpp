#include "operators/state/spread_by_batch.h"

#include "operators/state/gathered_output.h"
#include "runtime/spares.h"

namespace nostos {
namespace {

class SpreadByBatch final : public StagedOperator {
 public:
  SpreadByBatch(std::function<std::unique_ptr<Operator>()> make, std::size_t port, Sifting sifting)
      : own_(make()), copies_(std::move(make)), port_(port), sifting_(std::move(sifting)) {}

  void process(const Input& input, Output& output) override {
    const std::size_t rows = input.batch(port_).size();
    if (rows < kFewestTimedRows) return own_->process(input, output);
    const std::int64_t began = steadyNow();
    own_->process(input, output);
    noteCost(steadyNow() - began, rows);
  }

  Time heartbeat(Time inputHeartbeat) const override { return own_->heartbeat(inputHeartbeat); }

  bool isWorthRound(const Input& input, const Output& /*output*/) override {
    constexpr double kWorthAHop = 15 * kMicrosecond;
    const std::size_t rows = input.batch(port_).size();
    return rows >= kFewestTimedRows && costOfRow_ * static_cast<double>(rows) > kWorthAHop;
  }

  std::unique_ptr<Round> begin(const Input& input, Output& /*output*/) override {
    return std::make_unique<OneBatch>(*this, input.batches);
  }
  bool beginsAhead(std::size_t port) const override { return port == port_; }
  Sifting sifting() const override { return sifting_; }

 private:
  static constexpr std::size_t kFewestTimedRows = 512;

  class OneBatch final : public Round {
   public:
    OneBatch(SpreadByBatch& owner, std::span<const Batch> batches)
        : owner_(owner), batches_(batches.begin(), batches.end()), rows_(batches[owner.port_].size()) {}

    void place(const Input& input) override { heartbeat_ = input.heartbeat; }

    void divide() override {
      if (rows_ == 0) return;
      const RowRun all{static_cast<std::uint32_t>(owner_.port_), 0, static_cast<std::uint32_t>(rows_)};
      const std::int64_t began = steadyNow();
      owner_.copies_.borrow()->process({.batches = batches_, .runs = {&all, 1}}, given_);
      taken_ = steadyNow() - began;
      batches_[owner_.port_] = {};
    }

    std::span<const Batch> results() const override { return {&given_.rows, 1}; }

    Time emit(Output& output) override {
      if (rows_ >= kFewestTimedRows) owner_.noteCost(taken_, rows_);
      output.countFailures(given_.failures);
      output.emit(std::move(given_.rows));
      // An operator may work its heartbeat out as it processes.
      owner_.own_->process({.batches = batches_, .heartbeat = heartbeat_}, output);
      return owner_.heartbeat(heartbeat_);
    }

   private:
    SpreadByBatch& owner_;
    std::vector<Batch> batches_;
    std::size_t rows_;
    Time heartbeat_ = kBeginning;
    GatheredOutput given_;
    Duration taken_ = 0;
  };

  void noteCost(Duration taken, std::size_t rows) {
    costOfRow_ += (static_cast<double>(taken) / static_cast<double>(rows) - costOfRow_) / 4;
  }

  std::unique_ptr<Operator> own_;
  Spares<Operator> copies_;
  std::size_t port_;
  Sifting sifting_;
  double costOfRow_ = 0;
};

}  // namespace

std::unique_ptr<StagedOperator> spreadByBatch(std::function<std::unique_ptr<Operator>()> make, std::size_t port,
                                              Sifting sifting) {
  return std::make_unique<SpreadByBatch>(std::move(make), port, std::move(sifting));
}

}  // namespace nostos
