#include "connectors/connectors.h"

#include <fmt/format.h>

#include "connectors/sinks/sink_operators.h"
#include "connectors/sources/source_operators.h"
#include "operators/catalogue/builtins.h"

namespace nostos {
namespace {

std::vector<std::string> transportNames() { return {"File", "TCPServer", "TCPClient", "MQTT", "Kafka", "HTTP"}; }
std::vector<std::string> formatNames() { return {"CSV", "JSON", "Protobuf", "SimpleCSV"}; }

bool isBuilt([[maybe_unused]] Transport transport) {
#ifndef NOSTOS_WITH_MQTT
  if (transport == Transport::Mqtt) return false;
#endif
#ifndef NOSTOS_WITH_KAFKA
  if (transport == Transport::Kafka) return false;
#endif
#ifndef NOSTOS_WITH_HTTP
  if (transport == Transport::Http) return false;
#endif
  return true;
}

}  // namespace

Transport transportOption(Options& options) {
  const Literal& name = options.get("transport");
  const auto transport = static_cast<Transport>(name.asChoice(transportNames()));
  if (!isBuilt(transport)) name.fail(fmt::format("this build of Nostos was configured without {}", name.asString()));
  return transport;
}

Format formatOption(Options& options) {
  const std::size_t position = options.get("protocol").asChoice(formatNames());
  return position > static_cast<std::size_t>(Format::Protobuf) ? Format::Csv : static_cast<Format>(position);
}

void finishOptions(Options& options, Transport transport, Format format) {
  options.find("wrapper");
  options.find("dataHandler");
  options.rejectUnread(fmt::format("{} over {} as it is set up here", formatNames()[static_cast<std::size_t>(format)],
                                   transportNames()[static_cast<std::size_t>(transport)]));
}

std::vector<ParameterSpec> pairingParameters() {
  return {{"transport", "choice", "File, TCPServer, TCPClient, MQTT or Kafka, and for a sink also HTTP."},
          {"protocol", "choice", "The format: CSV, SimpleCSV, JSON or Protobuf."},
          {"proto", "path", "Protobuf: the .proto file."},
          {"type", "name", "Protobuf: the message type, unless the file has only one."}};
}

std::vector<ParameterSpec> networkParameters() {
  return {{"host", "address", "TCP: 127.0.0.1 by default."},
          {"port", "integer", "TCP: the port."},
          {"connections", "integer", "TCPServer: a source ends after this many, and a sink first waits for this many."},
          {"connectTimeout", "duration", "How long a client tries to reach its server or broker at the start."},
          {"broker", "host:port", "MQTT and Kafka: the broker."},
          {"topic", "name", "MQTT and Kafka: the topic."},
          {"qos", "0, 1 or 2", "MQTT: the quality of service. 1 by default."},
          {"clientId", "name", "MQTT: makes the broker keep the session, and its messages, across a disconnection."},
          {"user", "name", "MQTT: the user."},
          {"passwordEnv", "variable", "MQTT: the environment variable that holds the password."},
          {"tls", "Boolean", "MQTT: encrypts, and checks the broker against the system's certificates."},
          {"caFile", "path", "MQTT and HTTP: the certificates to trust in place of the system's."},
          {"certFile", "path", "MQTT: the client's certificate."},
          {"keyFile", "path", "MQTT: the client's key."}};
}

std::vector<ParameterSpec> sharedParameters() {
  return {{"options", "[[name, value], ...]", "Any of the settings above."},
          {"wrapper", "text", "Accepted for Odysseus scripts, and ignored."},
          {"dataHandler", "text", "Accepted for Odysseus scripts, and ignored."}};
}

std::vector<ParameterSpec> joined(std::initializer_list<std::vector<ParameterSpec>> lists) {
  std::vector<ParameterSpec> all;
  for (const std::vector<ParameterSpec>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

void addSourcesAndSinks(Catalogue& catalogue) {
  addSources(catalogue);
  addSinks(catalogue);
}

}  // namespace nostos
