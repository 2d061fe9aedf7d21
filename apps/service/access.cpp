#include "apps/service/access.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <arpa/inet.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "apps/service/files.h"
#include "nostos/error.h"
#include "nostos/files.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr std::size_t kTokenBytes = 24;
constexpr std::size_t kShortestToken = 16;

std::string withoutPort(const std::string& host) {
  if (host.starts_with('[')) return host.substr(1, host.find(']') - 1);
  return host.substr(0, host.find(':'));
}

/// Another site can point a name of its own at this machine, but cannot make an address its origin.
bool isAddress(const std::string& host) {
  in6_addr parsed{};
  return inet_pton(AF_INET, host.c_str(), &parsed) == 1 || inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

}  // namespace

bool Access::hasToken(const Request& request) const {
  std::string given = request.header("authorization");
  const std::string scheme = "bearer ";
  given.replace(0, scheme.size(), lowerCase(given.substr(0, scheme.size())));
  const std::string wanted = scheme + token;
  if (given.size() != wanted.size()) return false;
  // Every byte is compared, so that the time taken does not tell how many were right.
  volatile unsigned difference = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) difference = difference | static_cast<unsigned>(given[i] ^ wanted[i]);
  return difference == 0;
}

void Access::check(const Request& request) const {
  const std::string host = request.header("host");
  const std::string name = withoutPort(host);
  const auto isIt = [&](const std::string& known) { return sameName(known, name); };
  if (request.headers.count("host") != 1) throw Refusal(Status::BadRequest, "a request needs one Host header");
  if (!isAddress(name) && !isIt("localhost") && std::ranges::none_of(hostNames, isIt)) {
    throw Refusal(Status::Forbidden, fmt::format("this server is not known as '{}'; see --allow-host", excerpt(name)));
  }
  const std::string origin = request.header("origin");
  const bool isOwnOrigin = sameName(origin, "http://" + host) || sameName(origin, "https://" + host);
  const bool holdsData = request.path.starts_with("/api/") || request.path == "/metrics";
  // A browser sends no Origin for an image or a script, but says who asked for it.
  const bool isForOtherSite = holdsData && request.header("sec-fetch-site").ends_with("-site");
  if ((request.headers.contains("origin") && !isOwnOrigin) || isForOtherSite)
    throw Refusal(Status::Forbidden, "pages from other origins may not use this server");
  const bool changes = request.method != "GET" && request.method != "HEAD";
  if ((changes || (holdsData && !isLoopback)) && !hasToken(request))
    throw Refusal(Status::Unauthorized, "this needs the token that the server printed, as 'Authorization: Bearer ...'");
}

std::string newToken() {
  std::string bytes(kTokenBytes, '\0');
  if (getentropy(bytes.data(), bytes.size()) != 0) failWithErrno("make", "a token");
  return absl::BytesToHexString(bytes);
}

std::string tokenIn(const std::string& path) {
  if (!std::filesystem::exists(path)) replaceFile(path, newToken() + "\n", Readers::Owner);
  std::string token(absl::StripAsciiWhitespace(readFile(path)));
  const auto fitsLink = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
  if (token.size() < kShortestToken || !std::ranges::all_of(token, fitsLink))
    throw UsageError(fmt::format("the token in {} must be {} or more letters, digits, - or _", path, kShortestToken));
  return token;
}

}  // namespace nostos
