#include "connectors/sources/message_chunk.h"

#include "connectors/kit/descriptor.h"
#include "connectors/kit/input_limits.h"

namespace nostos {

MessageChunk::MessageChunk(RecordSource& source, const MessageReading& reading)
    : RecordChunk(source), source_(source), reading_(reading) {
  for (const Field& field :
       std::span(source.plan().input.source.schema).subspan(decoded_.columns.size(), reading.metadata.size()))
    metadata_.emplace_back(field.type);
}

void MessageChunk::add(std::string_view payload, std::uint64_t position, const Envelope& envelope) {
  source_.countBytes(payload.size());
  const bool overlong = payload.size() > kMaxRecordBytes;
  if (overlong) payload = payload.substr(0, kSmallChunkBytes);
  bytes_.append(payload.data(), payload.size());
  if (!metadata_.empty() && envelope.metadata.size() <= reading_.metadata.back())
    throw UsageError("a reader gave a message without the metadata that its transport declares");
  for (std::size_t i = 0; i < metadata_.size(); ++i) metadata_[i].appendValue(envelope.metadata[reading_.metadata[i]]);
  const bool lacksStart = reading_.start && std::holds_alternative<std::monostate>(envelope.metadata[*reading_.start]);
  messages_.push_back(
      {payload.size(), position, envelope.arrival ? *envelope.arrival : wallNow(), overlong, lacksStart});
}

bool MessageChunk::full() const { return messages_.size() >= kMostMessages || bytes_.size() >= std::size_t{256} << 10; }

void MessageChunk::decodeMessage(const Message& message, std::string_view payload) {
  if (message.overlong) return decoded_.reject(payload, overlongProblem());
  if (message.lacksStart) return decoded_.reject(payload, "the message has no timestamp within the years 1684 to 2255");
  if (!reading_.documents) return reading_.decoder->decodeMessage(payload, decoded_);
  const Opening opening = source_.plan().input.format->open(payload, true, *reading_.documents).value();
  if (!opening.decoder) return decoded_.reject(payload, opening.problem);
  opening.decoder->decode(payload.substr(opening.bytes), payload.size(), true, decoded_);
  // The next document has a beginning of its own.
  decoded_.lostTrack = false;
}

void MessageChunk::decode() {
  if (!reading_.documents) decoded_.settings = &source_.leastSettings(false);
  std::string_view rest = padded(bytes_);
  for (std::uint32_t index = 0; index < messages_.size() && !decoded_.stopped(); ++index) {
    const Message& message = messages_[index];
    const std::size_t known = decoded_.malformed.size();
    decodeMessage(message, rest.substr(0, message.length));
    // Delivery counts positions from 1.
    for (MalformedRecord& record : std::span(decoded_.malformed).subspan(known)) record.position = message.position - 1;
    while (messageOfRow_.size() < decoded_.rows) messageOfRow_.push_back(index);
    rest.remove_prefix(message.length);
  }
}

void MessageChunk::emit(Output& output) {
  if (onEmit_) onEmit_();
  if (messages_.empty()) return;
  Envelopes envelopes{.lastArrival = messages_.back().arrival};
  if (source_.plan().input.source.addedColumns > 0) {
    for (const Column& column : metadata_)
      envelopes.metadata.emplace_back(column.type).appendRows(column, messageOfRow_);
    for (const std::uint32_t index : messageOfRow_) envelopes.arrivals.push_back(messages_[index].arrival);
  }
  RecordOrigin origin{reading_.origin};
  deliver(origin, output, std::move(envelopes));
}

}  // namespace nostos
