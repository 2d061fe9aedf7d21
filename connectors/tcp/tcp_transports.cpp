#include "connectors/tcp/tcp_transports.h"

#include "connectors/builtin_connectors.h"
#include "nostos/message_sink.h"
#include "nostos/options.h"
#include "nostos/tcp.h"

namespace nostos {
namespace {

std::vector<ParameterSpec> addressAnd(const ParameterSpec& more) {
  return {ParameterSpec::of(ParameterSpec::Role::Host, "host", "TCP: 127.0.0.1 by default.").locating(),
          ParameterSpec::of(ParameterSpec::Role::Port, "port", "TCP: the port.").locating(), more};
}

}  // namespace

TransportSpec tcpServerTransport() {
  return {.name = "TCPServer",
          .help = "Listens on a port, and reads from or writes to all its clients.",
          .sourceParameters = addressAnd({"connections", "integer", "TCPServer: the source ends after this many."}),
          .bindSource = bindTcpServerSource,
          .sinkParameters = addressAnd({"connections", "integer", "TCPServer: the sink first waits for this many."}),
          .bindSink = bindTcpServerSink};
}

TransportSpec tcpClientTransport() {
  std::vector<ParameterSpec> client = addressAnd(connectTimeoutParameter());
  client.push_back(
      {"reconnect", "Boolean", "TCPClient: waits for the server, and connects again whenever the connection ends."});
  return {.name = "TCPClient",
          .help = "Connects to a server.",
          .sourceParameters = client,
          .bindSource =
              [](Options& options) {
                return options.flag("reconnect", false) ? bindLastingSource(options) : bindTcpClientSource(options);
              },
          .sinkParameters = DeliveryOptions::parametersAfter(client),
          .bindSink =
              [](Options& options) {
                return options.flag("reconnect", false) ? bindLastingSink(options) : bindTcpClientSink(options);
              }};
}

}  // namespace nostos
