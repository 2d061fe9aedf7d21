#include "apps/service/serve.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <algorithm>

#include "apps/common/messages.h"
#include "apps/common/stop_signals.h"
#include "apps/service/api.h"

namespace nostos {
namespace {

namespace fs = std::filesystem;

Sandbox sandboxFor(const PlanOptions& plans, const ServeOptions& options) {
  Sandbox sandbox{.addresses = options.allowedAddresses, .variables = options.allowedVariables};
  if (options.dataDirectory.empty()) return sandbox;
  std::error_code error;
  fs::create_directories(options.dataDirectory, error);
  if (error)
    throw IoError(fmt::format("cannot make the data directory {}: {}", options.dataDirectory, error.message()));
  sandbox.folder = fs::canonical(options.dataDirectory);
  if (!plans.stateDirectory.empty()) fs::create_directories(plans.stateDirectory, error);
  for (const std::string& path : {plans.stateDirectory, options.tokenFile}) {
    if (!path.empty()) sandbox.closed.push_back(fs::weakly_canonical(fs::absolute(path)));
  }
  const auto holdsData = [&](const fs::path& closed) { return isWithin(sandbox.folder, closed); };
  if (std::ranges::any_of(sandbox.closed, holdsData))
    throw UsageError("added plans must not reach the state, so --data-dir cannot be --state-dir or lie within it");
  return sandbox;
}

std::vector<FileUse> storedFiles(const ServeOptions& options) {
  std::vector<FileUse> files;
  if (!options.tokenFile.empty()) files.push_back({FileUse::Kind::Read, options.tokenFile, "the token file"});
  if (options.dataDirectory.empty()) return files;
  for (const char* pattern : {"*.pql", "*.sql", "*.layout.json"})
    files.push_back({FileUse::Kind::Stored, fs::path(options.dataDirectory) / pattern, "the saved script or layout"});
  return files;
}

std::string hostInLink(const std::string& host) {
  if (host == "0.0.0.0" || host == "::") return "localhost";
  return host.find(':') == std::string::npos ? host : "[" + host + "]";
}

}  // namespace

void serve(const PlanOptions& plans, const ServeOptions& options) {
  StopSignals signals;
  const std::shared_ptr<void> threadLimit = Engine::allowThreads(plans.threads);
  // First, so that a port in use stops the start before a sink empties its file.
  const Listener listener(options.host, options.port);
  Access access{options.tokenFile.empty() ? newToken() : tokenIn(options.tokenFile), listener.isLoopback,
                options.allowedHosts};
  access.hostNames.push_back(options.host);

  QueryHost host(plans, sandboxFor(plans, options), storedFiles(options));
  Engine& engine = host.engine();
  signals.watch([&] { engine.requestStop(); });
  const absl::Cleanup unwatch = [&] { signals.unwatch(); };
  Watchdog watchdog(host);
  Api api(host, watchdog, access);
  {
    const HttpServer server = serveHttp(listener, api);
    const absl::Cleanup endFollowers = [&] { engine.requestStop(); };
    if (!listener.isLoopback) tell("Other machines can connect, and nothing is encrypted.\n");
    tell("Serving at http://{}:{}/#token={}\n", hostInLink(options.host), listener.port, access.token);
    // The watchdog must go on while a reload waits.
    const std::jthread reloader([&] {
      while (!engine.awaitStop(std::chrono::milliseconds(100))) signals.reloadIfAsked([&] { return host.reload(); });
    });
    const absl::Cleanup endReloader = [&] { engine.requestStop(); };
    watchdog.watchUntilStopped();
  }
  engine.stop();
}

}  // namespace nostos
