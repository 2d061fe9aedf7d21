// nostos serve.
#pragma once

#include "apps/common/plan_options.h"

namespace nostos {

struct ServeOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8420;
  std::string tokenFile;
  std::string dataDirectory;
  std::vector<std::string> allowedHosts;
  std::vector<std::string> allowedAddresses;
  std::vector<std::string> allowedVariables;
};

/// Runs until Ctrl-C or SIGTERM. SIGHUP reloads the plan files.
void serve(const PlanOptions& plans, const ServeOptions& options);

}  // namespace nostos
