// The transports and formats that ship with Nostos. Each is described in its own folder.
#pragma once

#include "nostos/connector.h"

namespace nostos {

TransportSpec fileTransport();
TransportSpec tcpServerTransport();
TransportSpec tcpClientTransport();
TransportSpec timerTransport();
TransportSpec mqttTransport();
TransportSpec kafkaTransport();
TransportSpec httpTransport();
TransportSpec alertmanagerTransport();
TransportSpec sqliteTransport();
TransportSpec postgresqlTransport();

FormatSpec csvFormat();
FormatSpec simpleCsvFormat();
FormatSpec jsonFormat();
FormatSpec protobufFormat();
FormatSpec linesFormat();
FormatSpec regexFormat();
FormatSpec accessLogFormat();
FormatSpec influxFormat();

}  // namespace nostos
