// Messages from a broker, gathered for decoding.
#pragma once

#include "connectors/sources/record_source.h"

namespace nostos {

class MessageChunk final : public Chunk {
 public:
  static constexpr std::size_t kMostMessages = 4096;

  /// `name` is the topic, for messages about bad input.
  MessageChunk(RecordSource& source, const Decoder& decoder, std::string name)
      : source_(source), decoder_(decoder), origin_{std::move(name)}, decoded_(source.decodeSettings()) {}

  /// `position` is what a malformed record reports.
  void add(std::string_view payload, std::uint64_t position);
  bool full() const;
  /// Runs in sequence, just before the rows are emitted.
  void onEmit(std::function<void()> step) { onEmit_ = std::move(step); }

  void decode() override;
  void emit(Output& output) override;
  bool small() const override { return bytes_.size() <= kSmallChunkBytes; }

 private:
  struct Message {
    std::size_t length;
    std::uint64_t position;
    bool overlong;
  };

  RecordSource& source_;
  const Decoder& decoder_;
  RecordOrigin origin_;
  Buffer<char> bytes_;
  std::vector<Message> messages_;
  Decoded decoded_;
  std::function<void()> onEmit_;
};

}  // namespace nostos
