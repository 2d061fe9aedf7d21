#include "apps/service/sandbox.h"

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <mutex>

#include "nostos/options.h"
#include "nostos/text.h"

namespace nostos {
namespace {

std::mutex readOnlyMutex;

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

void checkPort(const Sandbox& sandbox, Options& options, const Literal& port) {
  std::string host = "127.0.0.1";
  for (const Argument& setting : options.withPrefix("")) {
    const ParameterSpec* parameter = options.parameter(setting.name);
    if (parameter != nullptr && parameter->role == ParameterSpec::Role::Host) host = setting.value.asString();
  }
  checkAddress(sandbox, absl::StrContains(host, ':') ? "[" + host + "]" : host, std::to_string(port.asInteger()), port);
}

void checkBroker(const Sandbox& sandbox, const Literal& broker) {
  std::string host;
  std::string port;
  if (!RE2::FullMatch(broker.asString(), fmt::format("(?:mqtts?://|tcp://|ssl://)?{}", kHostAndPort), &host, &port))
    broker.fail("expected one broker, as host:port");
  checkAddress(sandbox, host, port, broker);
}

void checkUrl(const Sandbox& sandbox, const Literal& url) {
  std::string secure;
  std::string host;
  std::string port;
  if (!RE2::FullMatch(url.asString(), fmt::format("http(s?)://{}(?:/.*)?", kHostAndPort), &secure, &host, &port))
    url.fail("expected a URL as http://host:port/path, without a login");
  if (port.empty()) port = secure.empty() ? "80" : "443";
  checkAddress(sandbox, host, port, url);
}

void checkVariable(const Sandbox& sandbox, const Literal& variable) {
  if (std::ranges::count(sandbox.variables, variable.asString()) > 0) return;
  variable.fail(fmt::format("this plan may not read the environment variable {0}; the server needs --allow-env {0}",
                            excerpt(variable.asString())));
}

void confineSetting(const Sandbox& sandbox, Options& options, const std::string& name, Literal& value) {
  const std::size_t dot = name.find('.');
  if (dot != std::string::npos && !RE2::FullMatch(name.substr(dot + 1), kHarmlessKafkaSetting))
    value.fail(fmt::format("a plan that is sent to a server may not set {}", excerpt(name)));
  const auto locate = [&](Sandbox::Use use) {
    value.text = Text(sandbox.locate(value.asString(), use, value.place), value.place);
  };
  using enum ParameterSpec::Role;
  const ParameterSpec* parameter = options.parameter(name);
  switch (parameter != nullptr ? parameter->role : Plain) {
    case FileRead: return locate(parameter->locates ? Sandbox::Use::ReadFileOrFolder : Sandbox::Use::Read);
    case FileWritten: return locate(Sandbox::Use::Write);
    case Port: return checkPort(sandbox, options, value);
    case Address: return checkBroker(sandbox, value);
    case Url: return checkUrl(sandbox, value);
    case Secret: return checkVariable(sandbox, value);
    case Host:
    case TimeSpan:
    case Plain: return;
  }
}

}  // namespace

bool isWithin(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

void Sandbox::protect(const std::string& path) {
  const std::filesystem::path real = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  const std::scoped_lock lock(readOnlyMutex);
  if (!isWithinAny(real, readOnly)) readOnly.push_back(real);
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
  const std::scoped_lock lock(readOnlyMutex);
  if (isWithinAny(real, closed) || (use == Use::Write && isWithinAny(real, readOnly)))
    throw refuse("that file belongs to the server");
  // A link that is still there leads nowhere yet, and writing would follow it.
  const fs::file_status status = fs::symlink_status(real, error);
  if (use == Use::ReadFileOrFolder && fs::is_directory(status)) return real;
  if (fs::exists(status) && !fs::is_regular_file(status)) throw refuse("it is not a regular file");
  return real;
}

void Sandbox::confine(const OperatorSpec& /*spec*/, Call& call) const {
  Options options(call);
  for (Argument& argument : call.arguments) {
    confineSetting(*this, options, argument.name, argument.value);
    if (!sameName(argument.name, "options")) continue;
    for (Literal& entry : argument.value.items)
      confineSetting(*this, options, entry.items[0].asString(), entry.items[1]);
  }
  if (options.isGiven("proto")) call.arguments.push_back({"proto.root", call.place, options.literal(folder.string())});
  call.mayRead = [sandbox = *this](const std::string& path) { return sandbox.mayRead(path); };
}

bool Sandbox::mayRead(const std::string& path) const try {
  return !locate(path, Use::Read).empty();
} catch (const PlanError&) {
  return false;
}

}  // namespace nostos
