// Publishes each row as a message. A thread of its own keeps the connection alive between rows.
#include <thread>

#include "operators/io/mqtt/mqtt_client.h"
#include "operators/io/sinks/message_sink.h"
#include "operators/io/sinks/sink_transports.h"

namespace nostos {
namespace {

class MqttSink final : public MessageSink {
 public:
  MqttSink(const MqttSettings& mqtt, DeliveryOptions delivery, std::unique_ptr<Encoder> encoder)
      : MessageSink(std::move(encoder), delivery),
        qos_(mqtt.qos),
        client_(mqtt, {.onPublished =
                           [this] {
                             --unconfirmed_;
                             settle(true);
                           }}),
        thread_([this] { deliverAll(); }) {}
  ~MqttSink() override { stop(); }

 private:
  /// The library searches its list of unconfirmed messages for each one, so that list is kept short.
  static constexpr std::size_t kMostUnconfirmed = 64;

  void send(Message message) override {
    const std::scoped_lock lock(mutex_);
    if (queue_.empty()) bell_.ring();
    queue_.push_back(std::move(message.payload));
  }

  void stop() override {
    stopping_.trigger();
    if (thread_.joinable()) thread_.join();
  }

  void deliverAll() {
    try {
      while (client_.serve(stopping_, kMinute, bell_.descriptor()) != Interruption::Outcome::Interrupted) {
        bell_.silence();
        while (client_.isReady() && unconfirmed_ < kMostUnconfirmed && publishNext()) {
        }
        if (client_.isReady()) continue;
        noteProblem(client_.problem());
        // At quality 0 the library forgets what it had not yet written.
        for (; qos_ == 0 && unconfirmed_ > 0; --unconfirmed_) settle(false);
      }
    } catch (const IoError& error) {
      noteProblem(error.what());
    }
  }

  bool publishNext() {
    std::unique_lock lock(mutex_);
    if (queue_.empty()) return false;
    const std::string payload = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    ++unconfirmed_;
    if (client_.publish(payload)) return true;
    --unconfirmed_;
    settle(false);
    return true;
  }

  int qos_;
  std::size_t unconfirmed_ = 0;
  std::mutex mutex_;
  std::deque<std::string> queue_;
  Bell bell_;
  Interruption stopping_;
  MqttClient client_;
  std::thread thread_;
};

}  // namespace

SinkOpener bindMqttSink(Options& options, Duration unit) {
  return [mqtt = MqttSettings::from(options, unit, false),
          delivery = DeliveryOptions::from(options, unit)](std::unique_ptr<Encoder> encoder) {
    return std::make_unique<MqttSink>(mqtt, delivery, std::move(encoder));
  };
}

}  // namespace nostos
