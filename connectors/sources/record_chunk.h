// A chunk of encoded records, from its decoding to its delivery.
#pragma once

#include "connectors/sources/record_source.h"

namespace nostos {

class RecordChunk : public Chunk {
 public:
  Batch expectedRows() override {
    arrived_ = records_.arriveEarly(decoded_);
    return arrived_ && arrived_->rise ? arrived_->batch : Batch();
  }

 protected:
  explicit RecordChunk(RecordSource& source) : decoded_(source.decodeSettings()), records_(source) {}

  void forgetRows() {
    decoded_.clear();
    arrived_.reset();
  }
  void deliver(RecordOrigin& origin, Output& output, Envelopes envelopes = {}) {
    envelopes.rows = std::move(arrived_);
    records_.deliver(decoded_, origin, output, std::move(envelopes));
  }

  Decoded decoded_;

 private:
  RecordSource& records_;
  std::optional<ArrivedRows> arrived_;
};

}  // namespace nostos
