// How ACCESS and SENDER pair a transport with a format from the catalogue.
#pragma once

#include <initializer_list>
#include <vector>

#include "nostos/connector.h"

namespace nostos {

inline constexpr const char* kConnectorFamily = "Sources and sinks";

/// These throw PlanError.
const TransportSpec& transportOption(Options& options);
const FormatSpec& formatOption(Options& options);
const FormatSpec& formatNamed(const Call& call, std::string_view name);

/// Rejects the options that neither the transport nor the format has read.
void finishOptions(Options& options, const TransportSpec& transport, const FormatSpec& format);
/// What the plan says in the parameters that locate, or in all of them if none does.
std::string locationOf(const Options& options, const std::vector<ParameterSpec>& parameters);

std::vector<ParameterSpec> pairingParameters();
std::vector<ParameterSpec> sharedParameters();
/// One parameter of each name, in the order in which calls list them.
std::vector<ParameterSpec> joined(std::initializer_list<std::vector<ParameterSpec>> lists);

}  // namespace nostos
