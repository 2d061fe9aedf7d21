// A librdkafka client for one topic, with the plan's settings passed through.
#pragma once

#include <librdkafka/rdkafka.h>

#include <map>
#include <memory>
#include <mutex>

#include "operators/io/options.h"

namespace nostos {

struct KafkaSettings {
  std::string broker;
  std::string topic;
  Duration connectTimeout = 0;
  std::map<std::string, std::string> properties{};
  std::map<std::string, Secret> secrets{};

  /// Reads `kafka.NAME` as a property's value, and `kafkaEnv.NAME` as the environment variable that holds it.
  static KafkaSettings from(Options& options, Duration unit);
};

class KafkaClient {
 public:
  using DeliveryReport = void (*)(rd_kafka_t*, const rd_kafka_message_t*, void*);

  /// With a delivery report it is a producer. The plan's properties override `defaults`. Throws IoError if the broker
  /// does not answer or has no such topic.
  KafkaClient(const KafkaSettings& settings, std::map<std::string, std::string> defaults,
              DeliveryReport report = nullptr);

  rd_kafka_t* client() const { return client_.get(); }
  rd_kafka_topic_t* topic() const { return topic_.get(); }
  int partitions() const { return partitions_; }
  /// The cause, with the topic and the library's last complaint.
  std::string describe(rd_kafka_resp_err_t error) const;

 private:
  void countPartitions(Duration timeout);

  std::string name_;
  mutable std::mutex mutex_;
  std::string lastComplaint_;
  std::unique_ptr<rd_kafka_t, void (*)(rd_kafka_t*)> client_{nullptr, rd_kafka_destroy};
  std::unique_ptr<rd_kafka_topic_t, void (*)(rd_kafka_topic_t*)> topic_{nullptr, rd_kafka_topic_destroy};
  int partitions_ = 0;
};

}  // namespace nostos
