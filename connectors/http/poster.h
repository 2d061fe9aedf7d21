// Posts bodies to one URL, and tries again where that may help. For one thread at a time.
#pragma once

#include <curl/curl.h>

#include "nostos/options.h"
#include "nostos/waiting.h"

namespace nostos {

struct PostSettings {
  std::string url;
  Secret urlSecret;
  Secret authorization;
  std::string caFile;
  Duration timeout;

  static PostSettings from(Options& options);
  /// Throws UsageError if its environment variable is not set.
  std::string wholeUrl() const { return urlSecret ? urlSecret.value() : url; }
};

class Poster {
 public:
  enum class Outcome : std::uint8_t { Delivered, Refused, MayRetry };

  Poster(const PostSettings& settings, const std::string& url, const std::string& contentType,
         const Interruption& stopping);

  /// First waits for as long as the failures so far, or the receiver, ask. `key` may be empty.
  Outcome post(const std::string& body, const std::string& key);
  /// The next body is another, and need not wait for this one's failures.
  void forgetFailures() { pause_ = 0; }
  /// Of the last attempt that failed.
  const std::string& cause() const { return cause_; }

 private:
  void addHeader(const std::string& line);
  CURLcode transfer();

  const Interruption& stopping_;
  std::string name_;
  std::string cause_;
  Duration pause_ = 0;
  /// What the last Retry-After asked for, on the steady clock.
  Time notBefore_ = 0;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> request_;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> transfers_{curl_multi_init(), curl_multi_cleanup};
};

}  // namespace nostos
