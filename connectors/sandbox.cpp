#include "connectors/sandbox.h"

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "connectors/connectors.h"
#include "connectors/tcp/tcp.h"
#include "operators/catalogue/names.h"
#include "operators/text/printable.h"

namespace nostos {
namespace {

namespace fs = std::filesystem;

/// Stricter than any client library, so that none of them can read another host out of the same text.
constexpr const char* kHostAndPort = R"(([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(?::(\d{1,5}))?)";
/// The client has others that name files, programs and further servers.
constexpr const char* kHarmlessKafkaSetting =
    R"(security\.protocol|sasl\.(mechanisms?|username|password)|(client|group)\.id|compression\.\w+|acks|linger\.ms)"
    R"(|ssl\.(ca|certificate|key)\.pem)";

bool isWithinAny(const fs::path& path, const std::vector<fs::path>& folders) {
  return std::ranges::any_of(folders, [&](const fs::path& folder) { return isWithin(path, folder); });
}

void checkAddress(const Sandbox& sandbox, const std::string& host, const std::string& port, const Literal& at) {
  const std::string address = port.empty() ? host : fmt::format("{}:{}", host, port);
  const auto allows = [&](const std::string& entry) { return sameName(entry, host) || sameName(entry, address); };
  if (std::ranges::none_of(sandbox.addresses, allows))
    at.fail(fmt::format("this plan may not use the address {0}; the server needs --allow-network {0}", address));
}

void checkNetwork(const Sandbox& sandbox, const Call& call) {
  Options options(call);
  if (options.find("transport") == nullptr) return;
  const Transport transport = transportOption(options);
  if (transport == Transport::File) return;
  if (transport == Transport::TcpServer || transport == Transport::TcpClient) {
    const TcpAddress address = TcpAddress::from(options);
    const std::string host = absl::StrContains(address.host, ':') ? "[" + address.host + "]" : address.host;
    return checkAddress(sandbox, host, std::to_string(address.port), options.get("port"));
  }
  std::string host;
  std::string port;
  if (transport != Transport::Http) {
    const Literal& broker = options.get("broker");
    if (!RE2::FullMatch(broker.asString(), fmt::format("(?:mqtts?://|tcp://|ssl://)?{}", kHostAndPort), &host, &port))
      broker.fail("expected one broker, as host:port");
    return checkAddress(sandbox, host, port, broker);
  }
  // The operator chose what an allowed variable holds.
  if (options.secret("urlEnv")) return;
  const Literal& url = options.get("url");
  std::string secure;
  if (!RE2::FullMatch(url.asString(), fmt::format("http(s?)://{}(?:/.*)?", kHostAndPort), &secure, &host, &port))
    url.fail("expected a URL as http://host:port/path, without a login");
  checkAddress(sandbox, host, !port.empty() ? port : secure.empty() ? "80" : "443", url);
}

void confineSetting(const Sandbox& sandbox, const OperatorSpec& spec, const std::string& name, Literal& value) {
  const auto parameter =
      std::ranges::find_if(spec.parameters, [&](const ParameterSpec& each) { return sameName(each.name, name); });
  const std::string kind = parameter != spec.parameters.end() ? parameter->kind : "";
  const std::size_t dot = name.find('.');
  if (dot != std::string::npos && !RE2::FullMatch(name.substr(dot + 1), kHarmlessKafkaSetting))
    value.fail(fmt::format("a plan that is sent to a server may not set {}", excerpt(name)));
  if (kind == "path") {
    const bool writes = spec.maxInputs > 0 && (sameName(name, "filename") || sameName(name, "file"));
    const Sandbox::Use use = writes ? Sandbox::Use::Write : Sandbox::Use::Read;
    value.text = Text(sandbox.locate(value.asString(), use, value.place), value.place);
  }
  const bool isVariable = kind == "variable" || absl::StartsWithIgnoreCase(name, "kafkaEnv.");
  if (isVariable && std::ranges::count(sandbox.variables, value.asString()) == 0) {
    value.fail(fmt::format("this plan may not read the environment variable {0}; the server needs --allow-env {0}",
                           excerpt(value.asString())));
  }
}

}  // namespace

bool isWithin(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::string Sandbox::locate(const std::string& path, Use use, const Place& place) const {
  const auto refuse = [&](std::string_view why) {
    return PlanError(place, fmt::format("cannot use '{}': {}", excerpt(path), why));
  };
  if (folder.empty()) throw refuse("the server has no --data-dir, so files are out of reach");
  if (path == "-") throw refuse("standard input and output belong to the server");
  const fs::path given = folder / path;
  // Behind a folder that does not exist, a `..` would be cancelled without a look at the links that follow it.
  if (absl::StrContains(path, '\0') || std::ranges::count(given, "..") > 0 || !isWithin(given, folder))
    throw refuse("a path must lie within the data directory, and have no '..'");
  std::error_code error;
  const fs::path real = fs::weakly_canonical(given, error);
  if (error) throw refuse(error.message());
  if (!isWithin(real, folder)) throw refuse("a link leads out of the data directory");
  if (isWithinAny(real, closed) || (use == Use::Write && isWithinAny(real, readOnly)))
    throw refuse("that file belongs to the server");
  // A link that is still there leads nowhere yet, and writing would follow it.
  const fs::file_status status = fs::symlink_status(real, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) throw refuse("it is not a regular file");
  return real;
}

void Sandbox::confine(const OperatorSpec& spec, Call& call) const {
  for (Argument& argument : call.arguments) {
    confineSetting(*this, spec, argument.name, argument.value);
    if (!sameName(argument.name, "options")) continue;
    for (Literal& entry : argument.value.items) {
      if (entry.items.size() == 2) confineSetting(*this, spec, entry.items[0].asString(), entry.items[1]);
    }
  }
  if (spec.family != kConnectorFamily) return;
  checkNetwork(*this, call);
  if (Options(call).find("proto") != nullptr)
    call.arguments.push_back(
        {kProtoRoot, call.place, {.place = call.place, .text = Text(folder.string(), call.place)}});
}

}  // namespace nostos
