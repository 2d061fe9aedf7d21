#include "operators/io/kafka/kafka_client.h"

#include <fmt/format.h>
#include <syslog.h>

#include <array>
#include <thread>

#include "operators/io/printable.h"
#include "operators/io/transports/tcp.h"

namespace nostos {
namespace {

using Configuration = std::unique_ptr<rd_kafka_conf_t, void (*)(rd_kafka_conf_t*)>;
using ErrorText = std::array<char, 512>;

Configuration newConfiguration() { return {rd_kafka_conf_new(), rd_kafka_conf_destroy}; }

bool set(const Configuration& configuration, const std::string& name, const std::string& value, ErrorText& error) {
  return rd_kafka_conf_set(configuration.get(), name.c_str(), value.c_str(), error.data(), error.size()) ==
         RD_KAFKA_CONF_OK;
}

bool isSensitive(const std::string& name) {
  return name.ends_with("password") || name.ends_with("secret") || name.ends_with(".pem") ||
         name.ends_with("bearer.config");
}

void refuseCodeLoading(const Argument& property) {
  if (property.name == "plugin.library.paths" || property.name == "sasl.kerberos.kinit.cmd" ||
      property.name == "ssl.engine.location" || property.name == "ssl.providers") {
    throw PlanError(property.place,
                    fmt::format("a plan may not set {}, which runs other programs' code", property.name));
  }
}

}  // namespace

KafkaSettings KafkaSettings::from(Options& options, Duration unit) {
  KafkaSettings settings{options.get("broker").asString(), options.get("topic").asString(),
                         connectTimeoutOption(options, unit)};
  if (settings.topic.empty()) options.get("topic").fail("'topic' must not be empty");
  const Configuration trial = newConfiguration();
  for (const Argument& property : options.withPrefix("kafka.")) {
    refuseCodeLoading(property);
    ErrorText error{};
    if (!set(trial, property.name, property.value.asString(), error)) throw PlanError(property.place, error.data());
    if (isSensitive(property.name)) options.conceal("kafka." + property.name, "'...'");
    settings.properties[property.name] = property.value.asString();
  }
  for (const Argument& property : options.withPrefix("kafkaEnv.")) {
    refuseCodeLoading(property);
    settings.secrets[property.name] = {property.value.asString()};
  }
  return settings;
}

KafkaClient::KafkaClient(const KafkaSettings& settings, std::map<std::string, std::string> defaults,
                         DeliveryReport report)
    : name_(fmt::format("the Kafka topic {} at {}", settings.topic, settings.broker)) {
  Configuration configuration = newConfiguration();
  ErrorText error{};
  defaults.insert({{"bootstrap.servers", settings.broker}, {"client.id", "nostos"}, {"socket.nagle.disable", "true"}});
  for (const auto& [name, value] : defaults) set(configuration, name, value, error);
  for (const auto& [name, value] : settings.properties) set(configuration, name, value, error);
  for (const auto& [name, secret] : settings.secrets) {
    // The library's own message would repeat the value.
    if (set(configuration, name, secret.value(), error)) continue;
    throw UsageError(fmt::format("Kafka has no setting {} that takes the value of {}", name, secret.variable));
  }
  rd_kafka_conf_set_opaque(configuration.get(), this);
  rd_kafka_conf_set_log_cb(configuration.get(), [](const rd_kafka_t* client, int level, const char*, const char* text) {
    auto* self = client != nullptr ? static_cast<KafkaClient*>(rd_kafka_opaque(client)) : nullptr;
    if (self == nullptr || level > LOG_ERR) return;
    const std::scoped_lock lock(self->mutex_);
    self->lastComplaint_ = text;
  });
  if (report != nullptr) rd_kafka_conf_set_dr_msg_cb(configuration.get(), report);
  rd_kafka_conf_t* handedOver = configuration.release();
  client_.reset(
      rd_kafka_new(report != nullptr ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, handedOver, error.data(), error.size()));
  if (!client_) {
    configuration.reset(handedOver);
    throw UsageError(fmt::format("cannot use {}: {}", name_, error.data()));
  }
  topic_.reset(rd_kafka_topic_new(client(), settings.topic.c_str(), nullptr));
  if (!topic_) throw UsageError("cannot use " + describe(rd_kafka_last_error()));
  countPartitions(settings.connectTimeout);
}

void KafkaClient::countPartitions(Duration timeout) {
  for (const Time deadline = steadyNow() + timeout;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    const rd_kafka_metadata_t* metadata = nullptr;
    const auto left = static_cast<int>(std::clamp<Duration>((deadline - steadyNow()) / kMillisecond, 100, INT32_MAX));
    rd_kafka_resp_err_t error = rd_kafka_metadata(client(), 0, topic(), &metadata, left);
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
      partitions_ = metadata->topic_cnt > 0 ? metadata->topics[0].partition_cnt : 0;
      error = metadata->topic_cnt > 0 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
      rd_kafka_metadata_destroy(metadata);
    }
    // A topic that is being created has no partitions for a moment.
    if (partitions_ > 0) return;
    if (steadyNow() >= deadline) throw IoError("cannot reach " + describe(error));
  }
}

std::string KafkaClient::describe(rd_kafka_resp_err_t error) const {
  const std::scoped_lock lock(mutex_);
  return fmt::format("{}: {}{}", name_, rd_kafka_err2str(error),
                     lastComplaint_.empty() ? "" : " (" + excerpt(lastComplaint_, 300) + ")");
}

}  // namespace nostos
