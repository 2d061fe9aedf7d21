#include "connectors/sinks/parallel_encoder.h"

#include <atomic>

#include "runtime/parallel.h"
#include "runtime/spares.h"

namespace nostos {
namespace {

/// Aligned, so that two threads share no cache line.
struct alignas(128) EncodedRows {
  explicit EncodedRows(std::unique_ptr<Encoder> own) : encoder(std::move(own)) {}

  void moveTo(std::string& out, std::vector<std::size_t>& endsInOut) {
    if (out.empty() && endsInOut.empty()) {
      out.swap(text);
      return endsInOut.swap(ends);
    }
    for (const std::size_t end : ends) endsInOut.push_back(out.size() + end);
    out += text;
  }

  std::unique_ptr<Encoder> encoder;
  std::string text;
  std::vector<std::size_t> ends;
};
using EncodedLoan = Spares<EncodedRows>::Loan;

/// Any thread may use it.
class SpareEncoders final : public EncodesAhead {
 public:
  explicit SpareEncoders(std::function<std::unique_ptr<Encoder>()> make)
      : spares_([make = std::move(make)] { return std::make_unique<EncodedRows>(make()); }) {}

  EncodedLoan encodeRange(const Batch& batch, std::size_t begin, std::size_t end) {
    EncodedLoan rows = spares_.borrow();
    rows->text.clear();
    rows->ends.clear();
    rows->encoder->appendRecords(batch, begin, end, rows->text, rows->ends);
    return rows;
  }

  std::unique_ptr<Prepared> encode(const Batch& batch) override {
    return takesBatches_ ? std::make_unique<WholeBatch>(batch, encodeRange(batch, 0, batch.size())) : nullptr;
  }
  void expect(std::unique_ptr<Prepared> encoded) override {
    const std::scoped_lock lock(mutex_);
    expected_.reset(static_cast<WholeBatch*>(encoded.release()));
  }
  /// Null unless it is ready.
  EncodedLoan take(const Batch& batch) {
    takesBatches_ = true;
    const std::scoped_lock lock(mutex_);
    const std::unique_ptr<WholeBatch> ready = std::move(expected_);
    return ready && areTheSame(ready->batch, batch) ? std::move(ready->rows) : nullptr;
  }

 private:
  struct WholeBatch final : Prepared {
    WholeBatch(Batch input, EncodedLoan encoded) : batch(std::move(input)), rows(std::move(encoded)) {}
    Batch batch;
    EncodedLoan rows;
  };

  Spares<EncodedRows> spares_;
  /// Many sinks write a message for each row instead.
  std::atomic<bool> takesBatches_ = false;
  std::mutex mutex_;
  std::unique_ptr<WholeBatch> expected_;
};

class ParallelEncoder final : public Encoder {
 public:
  ParallelEncoder(std::unique_ptr<Encoder> first, std::shared_ptr<SpareEncoders> others)
      : first_(std::move(first)), others_(std::move(others)) {}

  std::string contentType() const override { return first_->contentType(); }
  std::string header() const override { return first_->header(); }
  std::string join(std::span<const std::string_view> messages) const override { return first_->join(messages); }
  void appendMessage(const Batch& batch, std::size_t row, std::string& out) override {
    first_->appendMessage(batch, row, out);
  }
  void appendRecord(const Batch& batch, std::size_t row, std::string& out) override {
    first_->appendRecord(batch, row, out);
  }

  void appendRecords(const Batch& batch, std::size_t begin, std::size_t end, std::string& out,
                     std::vector<std::size_t>& ends) override {
    constexpr std::size_t kRowsWorthAThread = 512;
    if (const EncodedLoan ready = end - begin == batch.size() ? others_->take(batch) : nullptr)
      return ready->moveTo(out, ends);
    const std::size_t count = std::min((end - begin) / kRowsWorthAThread, parallelism());
    if (count < 2) return first_->appendRecords(batch, begin, end, out, ends);
    const auto edge = [&](std::size_t piece) { return begin + (end - begin) * piece / count; };
    std::vector<EncodedLoan> pieces(count - 1);
    inParallel(count, [&](std::size_t index) {
      if (index == 0) return first_->appendRecords(batch, begin, edge(1), out, ends);
      pieces[index - 1] = others_->encodeRange(batch, edge(index), edge(index + 1));
    });
    for (const EncodedLoan& piece : pieces) piece->moveTo(out, ends);
  }

 private:
  std::unique_ptr<Encoder> first_;
  std::shared_ptr<SpareEncoders> others_;
};

}  // namespace

std::unique_ptr<Encoder> encoderOnAllThreads(std::function<std::unique_ptr<Encoder>()> make,
                                             const SinkSettings& settings) {
  std::unique_ptr<Encoder> first = make();
  if (!first->isStateless()) return first;
  auto others = std::make_shared<SpareEncoders>(std::move(make));
  if (settings.onEncoder) settings.onEncoder(others);
  return std::make_unique<ParallelEncoder>(std::move(first), std::move(others));
}

}  // namespace nostos
