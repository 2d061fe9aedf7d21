#include "connectors/sources/message_chunk.h"

#include "connectors/input_limits.h"

namespace nostos {

void MessageChunk::add(std::string_view payload, std::uint64_t position) {
  source_.countBytes(payload.size());
  const bool overlong = payload.size() > kMaxRecordBytes;
  if (overlong) payload = payload.substr(0, kSmallChunkBytes);
  bytes_.append(payload.data(), payload.size());
  messages_.push_back({payload.size(), position, overlong});
}

bool MessageChunk::full() const { return messages_.size() >= kMostMessages || bytes_.size() >= std::size_t{256} << 10; }

void MessageChunk::decode() {
  std::string_view rest = padded(bytes_);
  for (const Message& message : messages_) {
    const std::string_view payload = rest.substr(0, message.length);
    const std::size_t known = decoded_.malformed.size();
    if (message.overlong) {
      decoded_.reject(payload, overlongProblem());
    } else {
      decoder_.decodeMessage(payload, decoded_);
    }
    // Delivery counts positions from 1.
    for (std::size_t i = known; i < decoded_.malformed.size(); ++i)
      decoded_.malformed[i].position = message.position - 1;
    if (decoded_.stopped()) return;
    rest.remove_prefix(message.length);
  }
}

void MessageChunk::emit(Output& output) {
  if (onEmit_) onEmit_();
  source_.deliver(decoded_, origin_, output);
}

}  // namespace nostos
