#include "connectors/kafka/kafka_client.h"

#include <fmt/format.h>
#include <syslog.h>

#include <array>
#include <thread>

#include "nostos/clock.h"
#include "nostos/tcp.h"
#include "nostos/text.h"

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

int millisecondsOf(Duration timeout) {
  return static_cast<int>(std::clamp<Duration>(timeout / kMillisecond, 100, INT32_MAX));
}

void refuseCodeLoading(const Argument& property) {
  if (property.name == "plugin.library.paths" || property.name == "sasl.kerberos.kinit.cmd" ||
      property.name == "ssl.engine.location" || property.name == "ssl.providers") {
    throw PlanError(property.place,
                    fmt::format("a plan may not set {}, which runs other programs' code", property.name));
  }
}

}  // namespace

KafkaSettings KafkaSettings::from(Options& options) {
  KafkaSettings settings{options.get("broker").asString(), options.get("topic").asString(),
                         connectTimeoutOption(options), options.flag("waitForBroker", false)};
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

KafkaClient::KafkaClient(const KafkaSettings& settings, std::map<std::string, std::string> defaults, Handlers handlers)
    : name_(fmt::format("the Kafka topic {} at {}", settings.topic, settings.broker)),
      connectTimeout_(settings.connectTimeout),
      handlers_(std::move(handlers)) {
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
  setCallbacks(configuration.get());
  rd_kafka_conf_t* handedOver = configuration.release();
  client_.reset(rd_kafka_new(handlers_.onDelivery ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, handedOver, error.data(),
                             error.size()));
  if (!client_) {
    configuration.reset(handedOver);
    throw UsageError(fmt::format("cannot use {}: {}", name_, error.data()));
  }
  topic_.reset(rd_kafka_topic_new(client(), settings.topic.c_str(), nullptr));
  if (!topic_) throw UsageError("cannot use " + describe(rd_kafka_last_error()));
  if (settings.waitsForBroker) {
    countPartitions(kSecond / 2);
    return;
  }
  insist([this](Duration left) { return countPartitions(left); });
}

void KafkaClient::setCallbacks(rd_kafka_conf_t* configuration) {
  rd_kafka_conf_set_opaque(configuration, this);
  rd_kafka_conf_set_log_cb(configuration, [](const rd_kafka_t* client, int level, const char*, const char* text) {
    auto* self = client != nullptr ? static_cast<KafkaClient*>(rd_kafka_opaque(client)) : nullptr;
    if (self == nullptr || level > LOG_ERR) return;
    const std::scoped_lock lock(self->mutex_);
    self->lastComplaint_ = text;
  });
  rd_kafka_conf_set_error_cb(configuration, [](rd_kafka_t*, int error, const char*, void* owner) {
    const auto& self = *static_cast<KafkaClient*>(owner);
    if (error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && self.handlers_.onDown)
      self.handlers_.onDown(self.describe(RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN));
  });
  if (!handlers_.onDelivery) return;
  rd_kafka_conf_set_dr_msg_cb(configuration, [](rd_kafka_t*, const rd_kafka_message_t* message, void* owner) {
    static_cast<KafkaClient*>(owner)->handlers_.onDelivery(*message);
  });
}

void KafkaClient::insist(const std::function<rd_kafka_resp_err_t(Duration)>& attempt) const {
  for (const Time deadline = steadyNow() + connectTimeout_;;
       std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    const rd_kafka_resp_err_t error = attempt(deadline - steadyNow());
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    if (steadyNow() >= deadline) throw IoError("cannot reach " + describe(error));
  }
}

rd_kafka_resp_err_t KafkaClient::countPartitions(Duration timeout) {
  const rd_kafka_metadata_t* metadata = nullptr;
  rd_kafka_resp_err_t error = rd_kafka_metadata(client(), 0, topic(), &metadata, millisecondsOf(timeout));
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return error;
  const int count = metadata->topic_cnt > 0 ? metadata->topics[0].partition_cnt : 0;
  if (metadata->topic_cnt > 0) error = metadata->topics[0].err;
  rd_kafka_metadata_destroy(metadata);
  partitions_ = std::max(partitions_, count);
  // A topic that is being created has no partitions for a moment.
  if (count > 0) return RD_KAFKA_RESP_ERR_NO_ERROR;
  return error == RD_KAFKA_RESP_ERR_NO_ERROR ? RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART : error;
}

KafkaClient::Offsets KafkaClient::offsetsOf(int partition) const {
  Offsets offsets{};
  insist([&](Duration left) {
    return rd_kafka_query_watermark_offsets(client(), rd_kafka_topic_name(topic()), partition, &offsets.first,
                                            &offsets.end, millisecondsOf(left));
  });
  return offsets;
}

bool isLasting(rd_kafka_resp_err_t error) {
  constexpr std::array kLasting{RD_KAFKA_RESP_ERR__FATAL,
                                RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
                                RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED,
                                RD_KAFKA_RESP_ERR__BAD_COMPRESSION,
                                RD_KAFKA_RESP_ERR__BAD_MSG,
                                RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED,
                                RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION,
                                RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE};
  return std::ranges::count(kLasting, error) > 0;
}

std::string KafkaClient::describe(rd_kafka_resp_err_t error) const {
  const std::scoped_lock lock(mutex_);
  return fmt::format("{}: {}{}", name_, rd_kafka_err2str(error),
                     lastComplaint_.empty() ? "" : " (" + excerpt(lastComplaint_, 300) + ")");
}

}  // namespace nostos
