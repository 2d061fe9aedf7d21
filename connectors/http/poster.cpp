#include "connectors/http/poster.h"

#include <fmt/format.h>

#include <algorithm>

#include "nostos/clock.h"
#include "nostos/error.h"

namespace nostos {
namespace {

/// The parts of a URL that are no secret. Empty unless it is HTTP or HTTPS.
struct UrlOrigin {
  explicit UrlOrigin(const std::string& url) {
    const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
    const auto part = [&](CURLUPart which) {
      char* text = nullptr;
      std::string copy = curl_url_get(parsed.get(), which, &text, CURLU_DEFAULT_PORT) == CURLUE_OK ? text : "";
      curl_free(text);
      return copy;
    };
    if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return;
    const std::string scheme = part(CURLUPART_SCHEME);
    host = part(CURLUPART_HOST);
    if (scheme == "http" || scheme == "https") shown = fmt::format("{}://{}:{}", scheme, host, part(CURLUPART_PORT));
  }

  std::string host;
  std::string shown;
};

CURL* newRequest() {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  return initialised == CURLE_OK ? curl_easy_init() : nullptr;
}

}  // namespace

PostSettings PostSettings::from(Options& options) {
  PostSettings settings{.urlSecret = options.secret("urlEnv"),
                        .authorization = options.secret("authorizationEnv"),
                        .caFile = options.text("caFile"),
                        .timeout = options.delay("timeout", 5 * kSecond)};
  if (settings.urlSecret) return settings;
  settings.url = options.get("url").asString();
  const UrlOrigin origin(settings.url);
  if (origin.shown.empty()) options.get("url").fail("expected a URL that begins with http:// or https://");
  // A password, a path or a query may each be a secret.
  options.conceal("url", fmt::format("'{}/...'", origin.shown));
  return settings;
}

Poster::Poster(const PostSettings& settings, const std::string& url, const std::string& contentType,
               const Interruption& stopping)
    : stopping_(stopping), request_(newRequest(), curl_easy_cleanup) {
  if (!request_ || !transfers_) throw IoError("cannot start libcurl");
  const UrlOrigin origin(url);
  if (origin.shown.empty()) throw UsageError(settings.urlSecret.variable + " does not hold an http:// or https:// URL");
  name_ = origin.shown;
  addHeader("Content-Type: " + contentType);
  addHeader("Expect:");
  if (settings.authorization) addHeader("Authorization: " + settings.authorization.value());
  CURL* request = request_.get();
  curl_easy_setopt(request, CURLOPT_URL, url.c_str());
  curl_easy_setopt(request, CURLOPT_USERAGENT, "nostos");
  curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(request, CURLOPT_TIMEOUT_MS, static_cast<long>(settings.timeout / kMillisecond));
  curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, +[](char*, std::size_t, std::size_t count, void*) { return count; });
  if (!settings.caFile.empty()) {
    curl_easy_setopt(request, CURLOPT_CAINFO, settings.caFile.c_str());
    curl_easy_setopt(request, CURLOPT_CAPATH, nullptr);
  }
  if (origin.host == "localhost" || origin.host == "127.0.0.1" || origin.host == "[::1]") {
    curl_easy_setopt(request, CURLOPT_PROXY, "");
  }
}

void Poster::addHeader(const std::string& line) {
  if (line.find_first_of("\r\n") != std::string::npos) throw UsageError("an HTTP header cannot hold a line break");
  headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
}

CURLcode Poster::transfer() {
  constexpr int kMillisecondsBetweenLooks = 50;
  curl_multi_add_handle(transfers_.get(), request_.get());
  int count = 1;
  while (curl_multi_perform(transfers_.get(), &count) == CURLM_OK && count > 0 && !stopping_.triggered()) {
    curl_multi_poll(transfers_.get(), nullptr, 0, kMillisecondsBetweenLooks, nullptr);
  }
  const CURLMsg* done = curl_multi_info_read(transfers_.get(), &count);
  const CURLcode result = done != nullptr ? done->data.result : CURLE_OPERATION_TIMEDOUT;
  curl_multi_remove_handle(transfers_.get(), request_.get());
  return result;
}

Poster::Outcome Poster::post(const std::string& body, const std::string& key) {
  constexpr Duration kFirstPause = 100 * kMillisecond;
  constexpr Duration kLongestPause = 30 * kSecond;
  if (const Duration wait = std::max(pause_, notBefore_ - steadyNow()); wait > 0) stopping_.sleep(wait);
  if (stopping_.triggered()) return Outcome::MayRetry;
  std::string keyHeader = "Idempotency-Key: " + key;
  curl_slist headers{keyHeader.data(), headers_.get()};
  curl_easy_setopt(request_.get(), CURLOPT_HTTPHEADER, key.empty() ? headers_.get() : &headers);
  curl_easy_setopt(request_.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  curl_easy_setopt(request_.get(), CURLOPT_POSTFIELDS, body.data());
  const CURLcode result = transfer();
  long status = 0;
  curl_easy_getinfo(request_.get(), CURLINFO_RESPONSE_CODE, &status);
  // Once the status is known it does not matter whether the rest of the answer arrives.
  pause_ = status / 100 == 2 ? 0 : std::clamp(2 * pause_, kFirstPause, kLongestPause);
  if (pause_ == 0) return Outcome::Delivered;
  curl_off_t retryAfter = 0;
  curl_easy_getinfo(request_.get(), CURLINFO_RETRY_AFTER, &retryAfter);
  notBefore_ = steadyNow() + std::clamp<Duration>(retryAfter, 0, kHour / kSecond) * kSecond;
  cause_ = status >= 300 ? fmt::format("{} answered with status {}", name_, status)
                         : fmt::format("{}: {}", name_, curl_easy_strerror(result));
  return status < 300 || status == 408 || status == 429 || status >= 500 ? Outcome::MayRetry : Outcome::Refused;
}

}  // namespace nostos
