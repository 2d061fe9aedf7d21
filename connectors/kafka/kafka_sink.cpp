// Produces each row as a message. A thread of its own takes the delivery reports.
#include <atomic>
#include <thread>

#include "connectors/kafka/kafka_client.h"
#include "connectors/kafka/kafka_transport.h"
#include "nostos/message_sink.h"

namespace nostos {
namespace {

using KafkaKeyOf = std::function<std::optional<std::string>(const Batch&, std::size_t)>;

/// A partition's rows stay in order across retries: by idempotence, or where the plan's settings rule that out by one
/// request at a time.
std::map<std::string, std::string> producerDefaults(const KafkaSettings& kafka) {
  std::map<std::string, std::string> defaults{{"linger.ms", "1"}, {"partitioner", "murmur2_random"}};
  const auto rulesItOut = [](const auto& property) {
    const auto& [name, value] = property;
    if (name.ends_with("acks")) return value != "all" && value != "-1";
    if (name == "enable.idempotence") return value == "false";
    return name.starts_with("max.in.flight") || (name.ends_with("retries") && value == "0");
  };
  if (std::ranges::any_of(kafka.properties, rulesItOut)) {
    defaults["max.in.flight"] = "1";
  } else {
    defaults["enable.idempotence"] = "true";
  }
  return defaults;
}

class KafkaSink final : public MessageSink {
 public:
  KafkaSink(const KafkaSettings& kafka, DeliveryOptions delivery, KeyOf keyOf, std::unique_ptr<Encoder> encoder,
            const Notify& notify)
      : MessageSink(std::move(encoder), delivery, notify, std::move(keyOf)),
        client_(kafka, producerDefaults(kafka),
                {.onDelivery =
                     [this](const rd_kafka_message_t& sent) {
                       report(*static_cast<const Message*>(sent._private), sent.err);
                     },
                 .onDown = [this](const std::string& problem) { noteProblem(problem); }}),
        thread_([this] {
          while (!stopping_) rd_kafka_poll(client_.client(), 100);
        }) {}
  ~KafkaSink() override { stop(); }

 private:
  void send(const Message& message) override {
    // The library takes copies, and writes to neither.
    if (rd_kafka_produce(client_.topic(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                         const_cast<char*>(message.payload.data()), message.payload.size(),
                         message.key ? message.key->data() : nullptr, message.key ? message.key->size() : 0,
                         const_cast<Message*>(&message)) != 0) {
      report(message, rd_kafka_last_error());
    }
  }

  void report(const Message& message, rd_kafka_resp_err_t error) {
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return delivered(message);
    const rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(client_.client(), nullptr, 0);
    if (fatal != RD_KAFKA_RESP_ERR_NO_ERROR) return fail("cannot write " + client_.describe(fatal));
    if (isLasting(error)) return fail("cannot write " + client_.describe(error));
    giveUp(message, client_.describe(error));
  }

  void stop() override {
    stopping_ = true;
    if (thread_.joinable()) thread_.join();
    rd_kafka_purge(client_.client(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  }

  KafkaClient client_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

KafkaKeyOf keyOption(Options& options) {
  const Literal* name = options.find("key");
  if (name == nullptr) return {};
  const Schema& schema = options.call().input().schema;
  const std::size_t position = findColumn(schema, *name);
  if (schema[position].type == Type::Double) name->fail("a Double cannot be a key");
  return [position](const Batch& batch, std::size_t row) -> std::optional<std::string> {
    const Column& column = batch.column(position);
    if (column.isNull(row)) return std::nullopt;
    return column.type == Type::String ? std::string(column.text(row)) : std::to_string(column.integer(row));
  };
}

}  // namespace

SinkOpener bindKafkaSink(Options& options) {
  return [kafka = KafkaSettings::from(options), delivery = DeliveryOptions::from(options), keyOf = keyOption(options)](
             std::unique_ptr<Encoder> encoder, const Notify& notify) {
    return std::make_unique<KafkaSink>(kafka, delivery, keyOf, std::move(encoder), notify);
  };
}

}  // namespace nostos
