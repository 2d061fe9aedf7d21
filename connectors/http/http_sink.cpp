// Posts each row to a URL, one after another, from a thread of its own.
#include <curl/curl.h>
#include <fmt/format.h>

#include <array>
#include <thread>

#include "connectors/builtin_connectors.h"
#include "connectors/descriptor.h"
#include "nostos/message_sink.h"

#include "runtime/checksum.h"

namespace nostos {
namespace {

struct HttpSettings {
  std::string sinkName;
  std::string url;
  Secret urlSecret;
  Secret authorization;
  std::string caFile;
  Duration timeout;
  std::int64_t retries;
  DeliveryOptions delivery;
};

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

class HttpSink final : public MessageSink {
 public:
  HttpSink(const HttpSettings& settings, const std::string& contentType, std::unique_ptr<Encoder> encoder,
           const Notify& notify)
      : MessageSink(std::move(encoder), settings.delivery, notify),
        retries_(settings.retries),
        sinkId_(checksum(settings.sinkName)) {
    if (!request_ || !transfers_) throw IoError("cannot start libcurl");
    const std::string url = settings.urlSecret ? settings.urlSecret.value() : settings.url;
    const UrlOrigin origin(url);
    if (origin.shown.empty())
      throw UsageError(settings.urlSecret.variable + " does not hold an http:// or https:// URL");
    name_ = origin.shown;
    addHeader("Content-Type: " + contentType);
    addHeader("Expect:");
    if (settings.authorization) addHeader("Authorization: " + settings.authorization.value());
    CURL* request = request_.get();
    curl_easy_setopt(request, CURLOPT_URL, url.c_str());

    curl_easy_setopt(request, CURLOPT_USERAGENT, "nostos");
    curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(request, CURLOPT_TIMEOUT_MS, static_cast<long>(settings.timeout / kMillisecond));
    curl_easy_setopt(
        request, CURLOPT_WRITEFUNCTION, +[](char*, std::size_t, std::size_t count, void*) { return count; });
    if (!settings.caFile.empty()) {
      curl_easy_setopt(request, CURLOPT_CAINFO, settings.caFile.c_str());
      curl_easy_setopt(request, CURLOPT_CAPATH, nullptr);
    }
    if (origin.host == "localhost" || origin.host == "127.0.0.1" || origin.host == "[::1]") {
      curl_easy_setopt(request, CURLOPT_PROXY, "");
    }
    thread_ = std::thread([this] { deliverAll(); });
  }
  ~HttpSink() override { stop(); }

 private:
  enum class Outcome : std::uint8_t { Delivered, Refused, MayRetry };

  static CURL* newRequest() {
    static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
    return initialised == CURLE_OK ? curl_easy_init() : nullptr;
  }

  void addHeader(const std::string& line) {
    if (line.find_first_of("\r\n") != std::string::npos) throw UsageError("an HTTP header cannot hold a line break");
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  }

  void send(const Message& message) override {
    const std::scoped_lock lock(mutex_);
    queue_.push_back(&message);
    queued_.notify_one();
  }

  void stop() override {
    {
      const std::scoped_lock lock(mutex_);
      stopping_.trigger();
    }
    queued_.notify_one();
    curl_multi_wakeup(transfers_.get());
    if (thread_.joinable()) thread_.join();
  }

  void deliverAll() {
    const PipeSignalBlock quiet;
    while (true) {
      std::unique_lock lock(mutex_);
      queued_.wait(lock, [&] { return stopping_.triggered() || !queue_.empty(); });
      if (stopping_.triggered()) return;
      const Message& message = *queue_.front();
      queue_.pop_front();
      lock.unlock();
      deliver(message);
    }
  }

  void deliver(const Message& message) {
    constexpr Duration kFirstPause = 100 * kMillisecond;
    constexpr Duration kLongestPause = 30 * kSecond;
    Duration pause = 0;
    for (std::int64_t retry = 0;; ++retry, pause = std::clamp(2 * pause, kFirstPause, kLongestPause)) {
      const Duration wait = std::max(pause, notBefore_ - steadyNow());
      if (wait > 0 && !stopping_.sleep(wait)) return;
      const Outcome outcome = post(message);
      if (outcome == Outcome::Delivered) return delivered(message);
      if (stopping_.triggered()) return;
      if (outcome == Outcome::Refused || retry == retries_) return giveUp(message, cause_);
      noteProblem(cause_);
    }
  }

  Outcome post(const Message& message) {
    const std::string& body = message.payload;
    std::string id =
        fmt::format("Idempotency-Key: {:08x}-{}-{}-{:08x}", sinkId_, message.start, message.tie, checksum(body));
    curl_slist headers{id.data(), headers_.get()};
    curl_easy_setopt(request_.get(), CURLOPT_HTTPHEADER, &headers);
    curl_easy_setopt(request_.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    curl_easy_setopt(request_.get(), CURLOPT_POSTFIELDS, body.data());
    curl_multi_add_handle(transfers_.get(), request_.get());
    int count = 1;
    while (curl_multi_perform(transfers_.get(), &count) == CURLM_OK && count > 0 && !stopping_.triggered()) {
      curl_multi_poll(transfers_.get(), nullptr, 0, 1000, nullptr);
    }
    const CURLMsg* done = curl_multi_info_read(transfers_.get(), &count);
    const CURLcode result = done != nullptr ? done->data.result : CURLE_OPERATION_TIMEDOUT;
    long status = 0;
    curl_easy_getinfo(request_.get(), CURLINFO_RESPONSE_CODE, &status);
    curl_off_t retryAfter = 0;
    curl_easy_getinfo(request_.get(), CURLINFO_RETRY_AFTER, &retryAfter);
    curl_multi_remove_handle(transfers_.get(), request_.get());
    // Once the status is known it does not matter whether the rest of the answer arrives.
    if (status / 100 == 2) return Outcome::Delivered;
    notBefore_ = steadyNow() + std::clamp<Duration>(retryAfter, 0, kHour / kSecond) * kSecond;
    cause_ = status >= 300 ? fmt::format("{} answered with status {}", name_, status)
                           : fmt::format("{}: {}", name_, curl_easy_strerror(result));
    return status < 300 || status == 408 || status == 429 || status >= 500 ? Outcome::MayRetry : Outcome::Refused;
  }

  std::int64_t retries_;
  std::uint32_t sinkId_;
  std::string name_;
  /// Of the last attempt that failed.
  std::string cause_;
  /// What its Retry-After asked for, on the steady clock.
  Time notBefore_ = 0;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> request_{newRequest(), curl_easy_cleanup};
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> transfers_{curl_multi_init(), curl_multi_cleanup};

  std::mutex mutex_;
  std::condition_variable queued_;
  std::deque<const Message*> queue_;
  Interruption stopping_;
  std::thread thread_;
};

SinkOpener bindHttpSink(Options& options) {
  HttpSettings settings{.sinkName = options.call().statementName,
                        .urlSecret = options.secret("urlEnv"),
                        .authorization = options.secret("authorizationEnv"),
                        .caFile = options.text("caFile"),

                        .timeout = options.delay("timeout", 5 * kSecond),
                        .retries = options.integer("retries", 5, 0, 1'000'000),
                        .delivery = DeliveryOptions::from(options)};
  if (!settings.urlSecret) {
    settings.url = options.get("url").asString();
    const UrlOrigin origin(settings.url);
    if (origin.shown.empty()) options.get("url").fail("expected a URL that begins with http:// or https://");
    // A password, a path or a query may each be a secret.
    options.conceal("url", fmt::format("'{}/...'", origin.shown));
  }
  return [settings](std::unique_ptr<Encoder> encoder, const Notify& notify) {
    const std::string contentType = encoder->contentType();
    return std::make_unique<HttpSink>(settings, contentType, std::move(encoder), notify);
  };
}

}  // namespace

TransportSpec httpTransport() {
  using Role = ParameterSpec::Role;
  return {
      .name = "HTTP",
      .help = "Posts each row to a URL.",
      .sinkParameters = DeliveryOptions::parametersAfter(
          {ParameterSpec::of(Role::Url, "url", "HTTP: where each row is posted.").locating(),
           ParameterSpec::of(Role::Secret, "urlEnv",
                             "HTTP: the environment variable that holds a URL with a secret in it.")
               .locating(),
           ParameterSpec::of(Role::Secret, "authorizationEnv",
                             "HTTP: the environment variable that holds the Authorization header's value."),
           ParameterSpec::of(Role::FileRead, "caFile", "HTTP: the certificates to trust in place of the system's."),
           ParameterSpec::of(Role::TimeSpan, "timeout", "HTTP: how long one attempt may take. 5 seconds by default."),
           {"retries", "integer", "HTTP: further attempts for a row, after pauses that double. 5 by default."}}),
      .bindSink = bindHttpSink};
}

}  // namespace nostos
