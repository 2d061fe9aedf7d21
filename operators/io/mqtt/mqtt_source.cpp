#include <absl/container/flat_hash_map.h>
#include <mosquitto.h>

#include "operators/io/mqtt/mqtt_client.h"
#include "operators/io/sources/message_chunk.h"
#include "operators/io/sources/source_transports.h"

namespace nostos {
namespace {

class MqttSource final : public RecordSource {
 public:
  MqttSource(const MqttSettings& mqtt, const SourcePlan& plan, const SourceSettings& settings)
      : RecordSource(plan, settings),
        topic_(mqtt.topic),
        decoder_(messageDecoder(*this)),
        chunk_(newChunk()),
        client_(mqtt, {.onMessage = [this](const mosquitto_message& message) { receive(message); }}) {}

  void read(Feed& feed) override {
    while (true) {
      const Time began = steadyNow();
      // With messages in hand, it takes only those that have already come.
      const Interruption::Outcome outcome =
          client_.serve(interruption_, chunk_->empty() ? patience().value_or(kMinute) : 0);
      if (outcome == Interruption::Outcome::Interrupted) return;
      if (chunk_->empty()) {
        noteSilence(feed, steadyNow() - began);
      } else if (outcome == Interruption::Outcome::TimedOut || chunk_->full()) {
        if (feed.submit(std::exchange(chunk_, newChunk()), Feed::Wait::ForTurn) != Feed::Result::Accepted) return;
      }
    }
  }

  void interrupt() override { interruption_.trigger(); }

 private:
  static constexpr std::size_t kMostTopicsRemembered = 100'000;

  std::unique_ptr<MessageChunk> newChunk() { return std::make_unique<MessageChunk>(*this, *decoder_, topic_); }

  void receive(const mosquitto_message& message) {
    const std::string_view payload(static_cast<const char*>(message.payload), message.payloadlen);
    if (lastPayloads_.size() == kMostTopicsRemembered) lastPayloads_.clear();
    // A broker repeats each topic's retained message on every new subscription.
    const std::hash<std::string_view> hash;
    const bool isRepeat = std::exchange(lastPayloads_[hash(message.topic)], hash(payload)) == hash(payload);
    if (!message.retain || !isRepeat) chunk_->add(payload, ++received_);
  }

  std::string topic_;
  std::shared_ptr<const Decoder> decoder_;
  std::unique_ptr<MessageChunk> chunk_;
  std::uint64_t received_ = 0;
  absl::flat_hash_map<std::size_t, std::size_t> lastPayloads_;
  Interruption interruption_;
  MqttClient client_;
};

}  // namespace

SourceTransport bindMqttSource(Options& options) {
  const MqttSettings mqtt = MqttSettings::from(options, baseTimeUnit(options), true);
  return {.carriesMessages = true, .open = [mqtt](const SourcePlan& plan, const SourceSettings& settings) {
            return std::make_unique<MqttSource>(mqtt, plan, settings);
          }};
}

}  // namespace nostos
