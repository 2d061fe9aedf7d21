// A librdkafka client for one topic, with the plan's settings passed through.
#pragma once

#include <librdkafka/rdkafka.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "nostos/options.h"

namespace nostos {

struct KafkaSettings {
  std::string broker;
  std::string topic;
  Duration connectTimeout = 0;
  bool waitsForBroker = false;
  std::map<std::string, std::string> properties{};
  std::map<std::string, Secret> secrets{};

  /// Reads `kafka.NAME` as a property's value, and `kafkaEnv.NAME` as the environment variable that holds it.
  static KafkaSettings from(Options& options);
};

class KafkaClient {
 public:
  /// Each runs within rd_kafka_poll.
  struct Handlers {
    /// If set, the client is a producer.
    std::function<void(const rd_kafka_message_t&)> onDelivery{};
    /// No broker can be reached.
    std::function<void(const std::string& problem)> onDown{};
  };
  struct Offsets {
    std::int64_t first;
    /// That of the next message to come.
    std::int64_t end;
  };

  /// The plan's properties override `defaults`. Throws IoError if the broker does not answer or has no such topic.
  KafkaClient(const KafkaSettings& settings, std::map<std::string, std::string> defaults, Handlers handlers);

  rd_kafka_t* client() const { return client_.get(); }
  rd_kafka_topic_t* topic() const { return topic_.get(); }
  /// As last counted. With `waitsForBroker` it may be zero.
  int partitions() const { return partitions_; }
  /// Asks a broker once.
  rd_kafka_resp_err_t countPartitions(Duration timeout);
  /// Tries for `connectTimeout`, and then throws IoError.
  Offsets offsetsOf(int partition) const;
  /// The cause, with the topic and the library's last complaint.
  std::string describe(rd_kafka_resp_err_t error) const;

 private:
  void setCallbacks(rd_kafka_conf_t* configuration);
  /// Calls `attempt` with the time left until it succeeds. Throws IoError after `connectTimeout`.
  void insist(const std::function<rd_kafka_resp_err_t(Duration)>& attempt) const;

  std::string name_;
  Duration connectTimeout_;
  Handlers handlers_;
  mutable std::mutex mutex_;
  std::string lastComplaint_;
  std::unique_ptr<rd_kafka_t, void (*)(rd_kafka_t*)> client_{nullptr, rd_kafka_destroy};
  std::unique_ptr<rd_kafka_topic_t, void (*)(rd_kafka_topic_t*)> topic_{nullptr, rd_kafka_topic_destroy};
  int partitions_ = 0;
};

/// Whether trying again cannot help.
bool isLasting(rd_kafka_resp_err_t error);

}  // namespace nostos
