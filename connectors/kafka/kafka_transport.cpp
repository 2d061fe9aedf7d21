#include "connectors/kafka/kafka_transport.h"

#include "connectors/builtin_connectors.h"
#include "nostos/message_sink.h"
#include "nostos/tcp.h"

namespace nostos {

TransportSpec kafkaTransport() {
  using Role = ParameterSpec::Role;
  const auto clientAnd = [](std::vector<ParameterSpec> own) {
    own.insert(own.end(),
               {connectTimeoutParameter(),
                waitForBrokerParameter(),
                ParameterSpec::of(Role::Address, "broker", "Kafka: the bootstrap servers.").locating(),
                ParameterSpec{"topic", "name", "Kafka: the topic."}.locating(),
                {"kafka.NAME", "text", "Kafka, in `options`: a setting of librdkafka."},
                ParameterSpec::of(Role::Secret, "kafkaEnv.NAME",
                                  "Kafka, in `options`: the environment variable that holds such a setting.")});
    return own;
  };
  return {.name = "Kafka",
          .help = "Reads all partitions of a topic, merged by time, or produces to it.",
          .sourceParameters =
              clientAnd({{"startAt", "choice", "Kafka: 'earliest' (the default) or 'latest'."},
                         {"stopAtEnd", "Boolean", "Kafka: ends the input where the partitions ended at its start."},
                         {"lostOffsets", "'fail' or 'skip'",
                          "Kafka: what happens when the next messages are no longer kept. 'fail' by default."}}),
          .bindSource = bindKafkaSource,
          .sinkParameters = DeliveryOptions::parametersAfter(
              clientAnd({{"key", "column", "Kafka: the column whose value picks the partition."}})),
          .bindSink = bindKafkaSink};
}

}  // namespace nostos
