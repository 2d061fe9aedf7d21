#include "connectors/mqtt/mqtt_transport.h"

#include "connectors/builtin_connectors.h"
#include "nostos/message_sink.h"
#include "nostos/tcp.h"

namespace nostos {

TransportSpec mqttTransport() {
  using Role = ParameterSpec::Role;
  const std::vector<ParameterSpec> client{
      connectTimeoutParameter(),
      waitForBrokerParameter(),
      ParameterSpec::of(Role::Address, "broker", "MQTT: the broker.").locating(),
      ParameterSpec{"topic", "name", "MQTT: the topic, or for a source a filter."}.locating(),
      {"qos", "0, 1 or 2", "MQTT: the quality of service. 1 by default."},
      ParameterSpec{"clientId", "name",
                    "MQTT: makes the broker keep the session, and its messages, across a disconnection."}
          .locating(),
      {"user", "name", "MQTT: the user."},
      ParameterSpec::of(Role::Secret, "passwordEnv", "MQTT: the environment variable that holds the password."),
      {"tls", "Boolean", "MQTT: encrypts, and checks the broker against the system's certificates."},
      ParameterSpec::of(Role::FileRead, "caFile", "MQTT: the certificates to trust in place of the system's."),
      ParameterSpec::of(Role::FileRead, "certFile", "MQTT: the client's certificate."),
      ParameterSpec::of(Role::FileRead, "keyFile", "MQTT: the client's key.")};
  TransportSpec spec{.name = "MQTT",
                     .help = "Subscribes or publishes to a topic.",
                     .sourceParameters = client,
                     .bindSource = bindMqttSource,
                     .sinkParameters = DeliveryOptions::parametersAfter(client),
                     .bindSink = bindMqttSink};
  spec.sourceParameters.push_back(
      {"spoolMegabytes", "integer", "MQTT: how much may wait on disk for a plan that is behind. 1,024 by default."});
  return spec;
}

}  // namespace nostos
