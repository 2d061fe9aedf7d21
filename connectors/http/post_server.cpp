#include "connectors/http/post_server.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <microhttpd.h>

#include <optional>

#include "connectors/kit/compression.h"
#include "connectors/kit/input_limits.h"
#include "nostos/error.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// It takes the same time wherever the two differ.
bool isSameSecret(std::string_view shown, std::string_view secret) {
  unsigned difference = shown.size() == secret.size() ? 0 : 1;
  for (std::size_t i = 0; i < shown.size(); ++i)
    difference |= static_cast<unsigned char>(shown[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

PostAnswer tooLarge() {
  return {MHD_HTTP_CONTENT_TOO_LARGE, fmt::format("a body may have {} MiB", kMaxRecordBytes >> 20)};
}

}  // namespace

class PostServer::Request {
 public:
  Request(const PostServer& server, MHD_Connection* connection) : server_(server), connection_(connection) {}

  /// The library calls it for the head, for each piece of the body, and at the end.
  static MHD_Result handle(void* server, MHD_Connection* connection, const char* path, const char* method,
                           const char* /*version*/, const char* piece, std::size_t* size, void** state) try {
    const bool isHead = *state == nullptr;
    if (isHead) *state = new Request(*static_cast<PostServer*>(server), connection);
    Request& request = *static_cast<Request*>(*state);
    if (isHead) return request.begin(method);
    if (*size == 0) return request.finish(path);
    return request.add({piece, std::exchange(*size, 0)});
  } catch (const std::exception&) {
    return MHD_NO;
  }

  static void forget(void* /*server*/, MHD_Connection* /*connection*/, void** state,
                     MHD_RequestTerminationCode /*cause*/) {
    delete static_cast<Request*>(std::exchange(*state, nullptr));
  }

 private:
  std::string_view valueOf(const char* name, MHD_ValueKind kind = MHD_HEADER_KIND) const {
    const char* value = MHD_lookup_connection_value(connection_, kind, name);
    return value != nullptr ? value : "";
  }

  bool showsToken() const {
    const std::string_view header = valueOf("Authorization");
    const std::string_view scheme = header.substr(0, header.find(' '));
    return (sameName(scheme, "Bearer") || sameName(scheme, "Token")) && scheme.size() < header.size() &&
           isSameSecret(header.substr(scheme.size() + 1), server_.token_);
  }

  MHD_Result begin(std::string_view method) {
    const std::string_view encoding = valueOf("Content-Encoding");
    if (!server_.token_.empty() && !showsToken()) {
      refusal_ = {MHD_HTTP_UNAUTHORIZED, "send the header Authorization: Bearer TOKEN"};
    } else if (server_.token_.empty() && !valueOf("Origin").empty()) {
      refusal_ = {MHD_HTTP_FORBIDDEN, "without a token, no web page may post here"};
    } else if (method != "POST" && method != "PUT") {
      refusal_ = {MHD_HTTP_METHOD_NOT_ALLOWED, "send rows by POST"};
    } else if (sameName(encoding, "gzip") || sameName(encoding, "zstd")) {
      unpacker_ = makeDecompressor(sameName(encoding, "gzip") ? Compression::Gzip : Compression::Zstd);
    } else if (!encoding.empty() && !sameName(encoding, "identity")) {
      refusal_ = {MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, "a body may be packed with gzip or zstd"};
    }
    std::uint64_t length = 0;
    if (!refusal_ && absl::SimpleAtoi(std::string(valueOf("Content-Length")), &length) && length > kMaxRecordBytes)
      refusal_ = tooLarge();
    // Many clients read no answer until they have sent their body, so one of a tolerable size is let pass first.
    return refusal_ && (length > kMostDiscarded || !valueOf("Expect").empty()) ? answer(*refusal_) : MHD_YES;
  }

  MHD_Result add(std::string_view piece) {
    received_ += piece.size();
    try {
      if (!refusal_) append(piece);
    } catch (const DataError& error) {
      refusal_ = {MHD_HTTP_BAD_REQUEST, error.what()};
    }
    if (!refusal_ && body_.size() > kMaxRecordBytes) refusal_ = tooLarge();
    return received_ <= kMostDiscarded ? MHD_YES : MHD_NO;
  }

  void append(std::string_view piece) {
    constexpr std::size_t kStep = std::size_t{64} << 10;
    if (!unpacker_) body_ += piece;
    for (std::size_t count = kStep;
         unpacker_ && (!piece.empty() || count == kStep) && body_.size() <= kMaxRecordBytes;) {
      body_.resize(body_.size() + kStep);
      count = unpacker_->step(piece, std::span(body_).last(kStep), "the body");
      body_.resize(body_.size() - kStep + count);
    }
  }

  MHD_Result finish(std::string_view path) {
    if (!refusal_ && unpacker_ && unpacker_->inFrame) refusal_ = {MHD_HTTP_BAD_REQUEST, "the packed body is cut off"};
    return answer(refusal_ ? *refusal_ : server_.take_({path, valueOf("precision", MHD_GET_ARGUMENT_KIND), body_}));
  }

  MHD_Result answer(PostAnswer given) const {
    if (!given.text.empty()) given.text += '\n';
    MHD_Response* response =
        MHD_create_response_from_buffer(given.text.size(), given.text.data(), MHD_RESPMEM_MUST_COPY);
    MHD_add_response_header(response, "Content-Type", "text/plain; charset=utf-8");
    if (given.status == MHD_HTTP_TOO_MANY_REQUESTS) MHD_add_response_header(response, "Retry-After", "1");
    if (given.status == MHD_HTTP_UNAUTHORIZED) MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    const MHD_Result result = MHD_queue_response(connection_, given.status, response);
    MHD_destroy_response(response);
    return result;
  }

  static constexpr std::uint64_t kMostDiscarded = 8 * kMaxRecordBytes;

  const PostServer& server_;
  MHD_Connection* connection_;
  std::optional<PostAnswer> refusal_;
  std::unique_ptr<Decompressor> unpacker_;
  std::uint64_t received_ = 0;
  std::string body_;
};

void PostServer::start(std::function<PostAnswer(const Post&)> take) {
  constexpr unsigned kSecondsOfSilence = 30;
  take_ = std::move(take);
  // The library closes the descriptor that it is given.
  daemon_ = MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr, nullptr, &Request::handle, this,
                             MHD_OPTION_LISTEN_SOCKET, fcntl(listener_.number(), F_DUPFD_CLOEXEC, 0),
                             MHD_OPTION_NOTIFY_COMPLETED, &Request::forget, nullptr, MHD_OPTION_CONNECTION_LIMIT,
                             static_cast<unsigned>(kMaxConnections), MHD_OPTION_CONNECTION_TIMEOUT, kSecondsOfSilence,
                             MHD_OPTION_END);
  if (daemon_ == nullptr) throw IoError("cannot start the HTTP server");
}

void PostServer::stop() {
  if (daemon_ != nullptr) MHD_stop_daemon(std::exchange(daemon_, nullptr));
  listener_ = Descriptor();
}

}  // namespace nostos
