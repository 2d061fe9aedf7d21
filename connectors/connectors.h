// The transports and formats that ACCESS and SENDER pair, and the parameters that both have.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "connectors/options.h"

namespace nostos {

inline constexpr const char* kConnectorFamily = "Sources and sinks";

enum class Transport : std::uint8_t { File, TcpServer, TcpClient, Mqtt, Kafka, Http };
enum class Format : std::uint8_t { Csv, Json, Protobuf };

/// Throws PlanError for a transport that this build leaves out.
Transport transportOption(Options& options);
Format formatOption(Options& options);
/// Rejects the options that neither the transport nor the format has read.
void finishOptions(Options& options, Transport transport, Format format);

std::vector<ParameterSpec> pairingParameters();
std::vector<ParameterSpec> networkParameters();
std::vector<ParameterSpec> sharedParameters();
std::vector<ParameterSpec> joined(std::initializer_list<std::vector<ParameterSpec>> lists);

}  // namespace nostos
