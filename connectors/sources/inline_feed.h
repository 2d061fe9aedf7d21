// A feed that decodes each chunk at once and drops what it emits, for reading a source without a plan.
#pragma once

#include "runtime/source.h"

namespace nostos {

class InlineFeed : public Feed, protected Output {
 public:
  virtual ~InlineFeed() = default;

  Result submit(std::unique_ptr<Chunk> chunk, Wait /*wait*/) override {
    chunk->decode();
    chunk->emit(*this);
    return Result::Accepted;
  }
  void end() override {}
  bool stopped() const override { return false; }

 private:
  void emit(Batch /*batch*/, std::size_t /*port*/) override {}
  void close(Time /*token*/, Time /*end*/) override {}
  void countFailures(std::size_t /*values*/) override {}
  void countLate(std::size_t /*rows*/) override {}
  void checkMemory(std::size_t /*bytes*/) override {}
  std::size_t batchRows() const override { return 8192; }
  std::int64_t now() const override { return 0; }
};

}  // namespace nostos
