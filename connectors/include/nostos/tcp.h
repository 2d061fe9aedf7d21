// Connecting and listening, for sources and sinks alike.
#pragma once

#include <string>

#include "nostos/waiting.h"

namespace nostos {

class Options;
struct ParameterSpec;

struct TcpAddress {
  std::string host;
  std::uint16_t port = 0;

  /// From `host` and `port`.
  static TcpAddress from(Options& options);
  std::string toString() const;
};

// Each socket is non-blocking and sends without delay.

/// Tries again until the timeout, as the server may still be starting. Throws IoError.
Descriptor connectTo(const TcpAddress& address, Duration timeout);
/// One attempt. Throws IoError.
Descriptor connectOnce(const TcpAddress& address, Duration timeout);
Descriptor listenOn(const TcpAddress& address);
/// No descriptor if nobody is waiting.
Descriptor acceptFrom(const Descriptor& listener);

ParameterSpec connectTimeoutParameter();
ParameterSpec waitForBrokerParameter();
Duration connectTimeoutOption(Options& options);

}  // namespace nostos
