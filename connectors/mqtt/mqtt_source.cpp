// One thread talks to the broker and never waits for the plan: it writes each message to a spool, and only then
// acknowledges it. The source's own thread reads the spool, and a checkpoint holds its position there.
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <mosquitto.h>

#include <future>

#include "connectors/kit/input_limits.h"
#include "connectors/kit/spool.h"
#include "connectors/mqtt/mqtt_client.h"
#include "connectors/mqtt/mqtt_transport.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// A broker repeats each topic's retained message on every new subscription. These are hashes by which it is known.
class LastPayloads {
 public:
  /// Says whether the topic had that payload already.
  bool set(std::size_t topic, std::size_t payload) {
    constexpr std::size_t kMostTopics = 100'000;
    if (hashes_.size() == kMostTopics && !hashes_.contains(topic)) hashes_.clear();
    return std::exchange(hashes_[topic], payload) == payload;
  }
  void persist(Archive& archive) { archive(hashes_); }

 private:
  absl::flat_hash_map<std::size_t, std::size_t> hashes_;
};

/// What topics must match: without the group of a shared subscription.
std::string topicFilterOf(const std::string& subscription) {
  if (subscription.starts_with("$share/")) return subscription.substr(subscription.find('/', 7) + 1);
  return subscription.starts_with("$queue/") ? subscription.substr(7) : subscription;
}

class MqttReader final : public Reader {
 public:
  MqttReader(const MqttSettings& mqtt, std::uint64_t spoolBytes, const ReaderSettings& settings)
      : filter_(topicFilterOf(mqtt.topic)),
        qos_(mqtt.qos),
        notify_(settings.notify),
        isCheckpointed_(!settings.stateFolder.empty()),
        spool_(settings.stateFolder, spoolBytes),
        client_(mqtt, {.onMessage = [this](const mosquitto_message& message) { receive(message); },
                       .beforeAcknowledging = [this] { spool_.write(); },
                       .onLost = [this] { noteLoss(); },
                       .onRegained = [this](bool sessionKept) { noteReturn(sessionKept); }}) {
    if (!client_.isReady()) notify_("waiting", "waits for " + client_.problem());
  }

  void read(Intake& intake) override {
    std::future<void> receiving = std::async(std::launch::async, [&] { receiveAll(intake); });
    try {
      passAll(intake);
    } catch (...) {
      stopping_.trigger();
      throw;
    }
    stopping_.trigger();
    receiving.get();
    if (isCheckpointed_ || spooled_ == submitted_) return;
    intake.countLost(spooled_ - submitted_);
    notify_("stopped", fmt::format("messages that had come but were not yet processed are lost: {}; with a state "
                                   "directory the next run gets them",
                                   spooled_ - submitted_));
  }

  void persist(Archive& archive) override {
    if (archive.format() == 1) return;
    archive(passed_);
    if (archive.measuring()) return;
    spool_.noteCheckpoint(passed_.position, archive.loading());
    if (!archive.loading()) return;
    payloads_ = passed_.payloads;
    numbered_ = passed_.numbered;
  }

  void checkpointed() override { spool_.checkpointed(); }

 private:
  struct Progress {
    Spool::Position position;
    std::uint64_t numbered = 0;
    LastPayloads payloads;

    void persist(Archive& archive) { archive(position, numbered, payloads); }
  };
  using Hashes = std::vector<std::pair<std::size_t, std::size_t>>;

  // The thread that talks to the broker.

  void receiveAll(Intake& intake) {
    const auto keep = [&] {
      spool_.write();
      if (overflow_ == 0) return;
      overflowTotal_ += overflow_;
      intake.countLost(std::exchange(overflow_, 0));
      notify_("overflow",
              fmt::format("the plan is behind by more than 'spoolMegabytes', so messages are lost: {} so far",
                          overflowTotal_));
    };
    try {
      while (client_.serve(stopping_, kMinute) != Interruption::Outcome::Interrupted) keep();
      client_.stopReceiving();
      keep();
    } catch (...) {
      failed_.ring();
      throw;
    }
  }

  void receive(const mosquitto_message& message) {
    const std::string_view payload(static_cast<const char*>(message.payload), message.payloadlen);
    SpooledMessage{wallNow(), message.retain, message.topic, payload.substr(0, kMaxRecordBytes + 1)}.writeTo(record_);
    ++(spool_.append(record_) ? spooled_ : overflow_);
  }

  void noteLoss() {
    lostAt_ = steadyNow();
    notify_("lost", "lost the connection to " + client_.problem());
  }

  void noteReturn(bool sessionKept) {
    if (lostAt_ == 0) return notify_("regained", "connected");
    const std::string away = durationText((steadyNow() - lostAt_) / kMillisecond * kMillisecond);
    if (sessionKept && qos_ > 0) return notify_("regained", fmt::format("connected again after {}", away));
    notify_("gap",
            fmt::format("connected again after {}, and what was published meanwhile is missing: the broker keeps "
                        "it only for a 'clientId' with 'qos' 1 or 2, and only if it keeps its sessions",
                        away));
  }

  // The source's own thread.

  void passAll(Intake& intake) {
    std::array<pollfd, 2> watched{{{spool_.descriptor(), POLLIN, 0}, {failed_.descriptor(), POLLIN, 0}}};
    while (true) {
      Hashes hashes;
      std::uint64_t count = 0;
      for (std::optional<std::string_view> record; !intake.full() && (record = spool_.read()); ++count) {
        pass(SpooledMessage::from(*record), intake, hashes);
      }
      if (count == 0) {
        if (watched[1].revents != 0 || !intake.wait(kMinute, watched)) return;
      } else if (submit(intake, std::move(hashes))) {
        submitted_ += count;
      } else {
        return;
      }
    }
  }

  void pass(const SpooledMessage& message, Intake& intake, Hashes& hashes) {
    bool matches = false;
    mosquitto_topic_matches_sub(filter_.c_str(), std::string(message.topic).c_str(), &matches);
    if (!matches) {
      notify_("other topic",
              fmt::format("ignores the topic '{}', to which the broker's session still subscribes; a new "
                          "'clientId' ends that",
                          excerpt(message.topic)));
      return intake.ignore();
    }
    const std::hash<std::string_view> hash;
    const auto isKnown = [&](std::size_t key) {
      hashes.emplace_back(key, hash(message.payload));
      return payloads_.set(key, hashes.back().second);
    };
    // Messages that are not retained may have come since, so the last retained one is kept beside the last of all.
    const bool isLastOfAll = isKnown(hash(message.topic));
    const bool isRepeat = message.retained && (isKnown(~hash(message.topic)) || isLastOfAll);
    // An empty payload clears a retained message.
    if (isRepeat || message.payload.empty()) return intake.ignore();
    std::get<std::string>(topic_) = message.topic;
    intake.add(message.payload, ++numbered_, {{&topic_, 1}, message.arrival});
  }

  bool submit(Intake& intake, Hashes hashes) {
    if (!isCheckpointed_) {
      spool_.release(spool_.position());
      return intake.submit();
    }
    return intake.submit([this, position = spool_.position(), numbered = numbered_, hashes = std::move(hashes)] {
      passed_.position = position;
      passed_.numbered = numbered;
      for (const auto& [topic, payload] : hashes) passed_.payloads.set(topic, payload);
    });
  }

  std::string filter_;
  int qos_;
  Notify notify_;
  bool isCheckpointed_;
  Spool spool_;
  Interruption stopping_;
  Bell failed_;

  std::string record_;
  std::uint64_t spooled_ = 0;
  std::uint64_t overflow_ = 0;
  std::uint64_t overflowTotal_ = 0;
  Time lostAt_ = 0;

  Value topic_ = std::string();
  std::uint64_t submitted_ = 0;
  std::uint64_t numbered_ = 0;
  LastPayloads payloads_;

  Progress passed_;
  MqttClient client_;
};

}  // namespace

SourceBinding bindMqttSource(Options& options) {
  const MqttSettings mqtt = MqttSettings::from(options, true);
  const std::uint64_t spoolBytes = options.integer("spoolMegabytes", 1024, 1, 1 << 24) << 20;
  return {
      .origin = mqtt.topic,
      .open = [=](const ReaderSettings& settings) { return std::make_unique<MqttReader>(mqtt, spoolBytes, settings); },
      .metadata = {{"_topic", Type::String}},
      // What the session has acknowledged must outlive an edit of the topic.
      .session = options.isGiven("clientId") ? options.text("broker") + " " + options.text("clientId") : ""};
}

}  // namespace nostos
