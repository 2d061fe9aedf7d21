// Publishes each row as a message. A thread of its own keeps the connection alive between rows.
#include <fmt/format.h>
#include <thread>

#include "connectors/mqtt/mqtt_client.h"
#include "connectors/mqtt/mqtt_transport.h"
#include "nostos/message_sink.h"

namespace nostos {
namespace {

class MqttSink final : public MessageSink {
 public:
  MqttSink(const MqttSettings& mqtt, DeliveryOptions delivery, std::unique_ptr<Encoder> encoder, const Notify& notify)
      : MessageSink(std::move(encoder), delivery, notify),
        qos_(mqtt.qos),
        client_(mqtt, {.onPublished = [this](int number) { confirm(number); },
                       .onLost = [this] { lost_ = true; },
                       .onRegained = [this](bool) { noteRecovery(); }}),
        thread_([this] { deliverAll(); }) {}
  ~MqttSink() override { stop(); }

 private:
  /// The library searches its list of unconfirmed messages for each one, so that list is kept short.
  static constexpr std::size_t kMostUnconfirmed = 64;
  static constexpr int kMostFruitlessConnections = 3;

  struct Published {
    int number;
    const Message* message;
  };

  void send(const Message& message) override {
    const std::scoped_lock lock(mutex_);
    if (queue_.empty()) bell_.ring();
    queue_.push_back(&message);
  }

  void stop() override {
    stopping_.trigger();
    if (thread_.joinable()) thread_.join();
  }

  void deliverAll() {
    try {
      while (client_.serve(stopping_, kMinute, bell_.descriptor()) != Interruption::Outcome::Interrupted) {
        bell_.silence();
        if (std::exchange(lost_, false)) handleLoss();
        if (!client_.isReady()) noteProblem(client_.problem());
        while (client_.isReady() && unconfirmed_.size() < (suspects_ > 0 ? 1 : kMostUnconfirmed) && publishNext()) {
        }
      }
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  bool publishNext() {
    std::unique_lock lock(mutex_);
    if (queue_.empty()) return false;
    const Message& message = *queue_.front();
    queue_.pop_front();
    lock.unlock();
    if (const std::optional<int> number = client_.publish(message.payload)) {
      unconfirmed_.push_back({*number, &message});
    } else {
      giveUp(message, fmt::format("a row of {} bytes cannot be an MQTT message", message.payload.size()));
    }
    return true;
  }

  void confirm(int number) {
    const auto found = std::ranges::find(unconfirmed_, number, &Published::number);
    if (found == unconfirmed_.end()) return;
    delivered(*found->message);
    unconfirmed_.erase(found);
    fruitless_ = 0;
    if (suspects_ > 0) --suspects_;
  }

  // A broker answers a message that it will not take, such as one above its size limit, only by hanging up. So when
  // connections keep ending with nothing confirmed, the unconfirmed messages are sent singly to find that one.
  void handleLoss() {
    if (unconfirmed_.empty() || (qos_ > 0 && ++fruitless_ < kMostFruitlessConnections)) return;
    fruitless_ = 0;
    client_.forgetPublished();
    if (qos_ == 0) {
      for (const Published& each : unconfirmed_) giveUp(*each.message, client_.problem());
    } else if (unconfirmed_.size() == 1) {
      const Message& message = *unconfirmed_[0].message;
      giveUp(message, fmt::format("the MQTT broker hangs up on a row of {} bytes; check its limit on the size of "
                                  "packets, and the right to publish",
                                  message.payload.size()));
      if (suspects_ > 0) --suspects_;
    } else {
      suspects_ = unconfirmed_.size();
      const std::scoped_lock lock(mutex_);
      for (auto each = unconfirmed_.rbegin(); each != unconfirmed_.rend(); ++each) queue_.push_front(each->message);
    }
    unconfirmed_.clear();
  }

  int qos_;
  std::deque<Published> unconfirmed_;
  bool lost_ = false;
  int fruitless_ = 0;
  /// How many of the next messages go singly.
  std::size_t suspects_ = 0;
  std::mutex mutex_;
  std::deque<const Message*> queue_;
  Bell bell_;
  Interruption stopping_;
  MqttClient client_;
  std::thread thread_;
};

}  // namespace

SinkOpener bindMqttSink(Options& options) {
  return [mqtt = MqttSettings::from(options, false), delivery = DeliveryOptions::from(options)](
             std::unique_ptr<Encoder> encoder, const Notify& notify) {
    return std::make_unique<MqttSink>(mqtt, delivery, std::move(encoder), notify);
  };
}

}  // namespace nostos
