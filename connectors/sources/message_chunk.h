// Messages from a broker or a server, gathered for decoding.
#pragma once

#include <functional>

#include "connectors/sources/record_chunk.h"

namespace nostos {

/// How the messages of one source are read.
struct MessageReading {
  /// The topic, for messages about bad input.
  std::string origin;
  std::shared_ptr<const Decoder> decoder;
  /// Set if each message is read like a file.
  std::optional<DecodeSettings> documents{};
  /// For each of the transport's columns that the source has, its position in an Envelope.
  std::vector<std::size_t> metadata{};
  /// The position of the one that gives the start.
  std::optional<std::size_t> start{};
};

class MessageChunk final : public RecordChunk {
 public:
  static constexpr std::size_t kMostMessages = 4096;

  MessageChunk(RecordSource& source, const MessageReading& reading);

  /// `position` is what a malformed record reports.
  void add(std::string_view payload, std::uint64_t position, const Envelope& envelope);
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
    Time arrival;
    bool overlong;
    bool lacksStart;
  };

  void decodeMessage(const Message& message, std::string_view payload);

  RecordSource& source_;
  const MessageReading& reading_;
  Buffer<char> bytes_;
  std::vector<Message> messages_;
  /// With a row for each message.
  std::vector<Column> metadata_;
  Selection messageOfRow_;
  std::function<void()> onEmit_;
};

}  // namespace nostos
