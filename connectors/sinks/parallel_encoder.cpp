#include "connectors/sinks/parallel_encoder.h"

#include "runtime/parallel.h"

namespace nostos {
namespace {

class ParallelEncoder final : public Encoder {
 public:
  ParallelEncoder(std::unique_ptr<Encoder> first, std::function<std::unique_ptr<Encoder>()> make)
      : first_(std::move(first)), make_(std::move(make)) {}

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
    const std::size_t count = std::min((end - begin) / kRowsWorthAThread, parallelism());
    if (count < 2) return first_->appendRecords(batch, begin, end, out, ends);
    while (others_.size() + 1 < count) others_.push_back({make_()});
    const auto edge = [&](std::size_t piece) { return begin + (end - begin) * piece / count; };
    inParallel(count, [&](std::size_t index) {
      if (index == 0) return first_->appendRecords(batch, begin, edge(1), out, ends);
      Piece& piece = others_[index - 1];
      piece.text.clear();
      piece.ends.clear();
      piece.encoder->appendRecords(batch, edge(index), edge(index + 1), piece.text, piece.ends);
    });
    for (const Piece& piece : std::span(others_).first(count - 1)) {
      for (const std::size_t own : piece.ends) ends.push_back(out.size() + own);
      out += piece.text;
    }
  }

 private:
  /// Aligned, so that two threads share no cache line.
  struct alignas(128) Piece {
    std::unique_ptr<Encoder> encoder;
    std::string text{};
    std::vector<std::size_t> ends{};
  };

  std::unique_ptr<Encoder> first_;
  std::function<std::unique_ptr<Encoder>()> make_;
  std::vector<Piece> others_;
};

}  // namespace

std::unique_ptr<Encoder> encoderOnAllThreads(std::function<std::unique_ptr<Encoder>()> make) {
  std::unique_ptr<Encoder> first = make();
  if (!first->isStateless()) return first;
  return std::make_unique<ParallelEncoder>(std::move(first), std::move(make));
}

}  // namespace nostos
