// Produces each row as a message. A thread of its own takes the delivery reports.
#include <atomic>
#include <thread>

#include "operators/io/kafka/kafka_client.h"
#include "operators/io/sinks/message_sink.h"
#include "operators/io/sinks/sink_transports.h"

namespace nostos {
namespace {

using KeyOf = std::function<std::optional<std::string>(const Batch&, std::size_t)>;

class KafkaSink final : public MessageSink {
 public:
  KafkaSink(const KafkaSettings& kafka, DeliveryOptions delivery, KeyOf keyOf, std::unique_ptr<Encoder> encoder)
      : MessageSink(std::move(encoder), delivery, std::move(keyOf)),
        // Idempotence keeps a partition's rows in order across retries.
        client_(kafka, {{"enable.idempotence", "true"}, {"linger.ms", "1"}, {"partitioner", "murmur2_random"}},
                [](rd_kafka_t*, const rd_kafka_message_t* message, void*) {
                  static_cast<KafkaSink*>(message->_private)->report(message->err);
                }),
        thread_([this] {
          while (!stopping_) rd_kafka_poll(client_.client(), 100);
        }) {}
  ~KafkaSink() override { stop(); }

 private:
  void send(Message message) override {
    if (rd_kafka_produce(client_.topic(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, message.payload.data(),
                         message.payload.size(), message.key ? message.key->data() : nullptr,
                         message.key ? message.key->size() : 0, this) != 0) {
      report(rd_kafka_last_error());
    }
  }

  void report(rd_kafka_resp_err_t error) {
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR) noteProblem(client_.describe(error));
    settle(error == RD_KAFKA_RESP_ERR_NO_ERROR);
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

KeyOf keyOption(Options& options) {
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

SinkOpener bindKafkaSink(Options& options, Duration unit) {
  return [kafka = KafkaSettings::from(options, unit), delivery = DeliveryOptions::from(options, unit),
          keyOf = keyOption(options)](std::unique_ptr<Encoder> encoder) {
    return std::make_unique<KafkaSink>(kafka, delivery, keyOf, std::move(encoder));
  };
}

}  // namespace nostos
