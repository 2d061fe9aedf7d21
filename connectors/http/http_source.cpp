// The server's thread writes each body to a spool, and only then answers. The source's own thread reads the spool, and
// a checkpoint holds its position there.
#include <fmt/format.h>
#include <poll.h>

#include <array>

#include "connectors/http/http_transports.h"
#include "connectors/http/post_server.h"
#include "connectors/kit/descriptor.h"
#include "connectors/kit/spool.h"
#include "nostos/error.h"
#include "nostos/options.h"
#include "nostos/text.h"

namespace nostos {
namespace {

std::string tokenOf(const Secret& secret) {
  if (!secret) return {};
  if (secret.value().empty()) throw UsageError(fmt::format("the environment variable {} is empty", secret.variable));
  return secret.value();
}

/// Whether InfluxDB's name for a unit means another one.
bool contradicts(std::string_view precision, Duration unit) {
  static const std::map<std::string_view, Duration> kUnits{
      {"n", kNanosecond},   {"ns", kNanosecond}, {"u", kMicrosecond}, {"us", kMicrosecond},
      {"ms", kMillisecond}, {"s", kSecond},      {"m", kMinute},      {"h", kHour}};
  return kUnits.contains(precision) && kUnits.at(precision) != unit;
}

class HttpReader final : public Reader {
 public:
  HttpReader(const TcpAddress& address, const Secret& token, std::uint64_t spoolBytes, const ReaderSettings& settings)
      : notify_(settings.notify),
        isCheckpointed_(!settings.stateFolder.empty()),
        spool_(settings.stateFolder, spoolBytes),
        server_(address, tokenOf(token)) {}

  void read(Intake& intake) override {
    server_.start([this, unit = intake.unit()](const Post& post) { return take(post, unit); });
    passAll(intake);
    server_.stop();
    if (failure_) std::rethrow_exception(failure_);
    if (isCheckpointed_ || spooled_ == submitted_) return;
    intake.countLost(spooled_ - submitted_);
    notify_("stopped",
            fmt::format("posts that were not yet processed are lost: {}; with a state directory the next run gets them",
                        spooled_ - submitted_));
  }

  void persist(Archive& archive) override {
    archive(passed_);
    if (!archive.measuring()) spool_.noteCheckpoint(passed_.position, archive.loading());
  }

  void checkpointed() override { spool_.checkpointed(); }

 private:
  struct Progress {
    Spool::Position position;
    std::uint64_t numbered = 0;
  };

  /// On the server's thread.
  PostAnswer take(const Post& post, Duration unit) try {
    if (contradicts(post.precision, unit)) return {400, "this precision is not the source's baseTimeUnit"};
    if (post.body.empty()) return {204};
    const std::string path = excerpt(post.path, 1000);
    SpooledMessage{wallNow(), false, path, post.body}.writeTo(record_);
    if (!spool_.append(record_)) {
      notify_("full", "the plan is behind by more than 'spoolMegabytes', so senders get status 429");
      return {429, "the plan is behind; try again later"};
    }
    spool_.write();
    ++spooled_;
    return {204};
  } catch (const IoError&) {
    failure_ = std::current_exception();
    failed_.ring();
    return {503, "the rows cannot be stored"};
  }

  void passAll(Intake& intake) {
    std::array<pollfd, 2> watched{{{spool_.descriptor(), POLLIN, 0}, {failed_.descriptor(), POLLIN, 0}}};
    for (std::uint64_t numbered = passed_.numbered;;) {
      std::uint64_t count = 0;
      for (std::optional<std::string_view> record; !intake.full() && (record = spool_.read()); ++count) {
        const SpooledMessage message = SpooledMessage::from(*record);
        const Value path = std::string(message.topic);
        intake.add(message.payload, ++numbered, {{&path, 1}, message.arrival});
      }
      if (count == 0) {
        if (watched[1].revents != 0 || !intake.wait(kMinute, watched)) return;
        continue;
      }
      if (!isCheckpointed_) spool_.release(spool_.position());
      if (!intake.submit([this, progress = Progress{spool_.position(), numbered}] { passed_ = progress; })) return;
      submitted_ += count;
    }
  }

  Notify notify_;
  bool isCheckpointed_;
  Spool spool_;
  Bell failed_;
  std::exception_ptr failure_;
  std::string record_;
  std::uint64_t spooled_ = 0;
  std::uint64_t submitted_ = 0;
  Progress passed_;
  PostServer server_;
};

}  // namespace

SourceBinding bindHttpSource(Options& options) {
  const TcpAddress address = TcpAddress::from(options);
  const Secret token = options.secret("tokenEnv");
  const std::uint64_t spoolBytes = options.integer("spoolMegabytes", 16, 1, 1 << 24) << 20;
  return {.origin = address.toString(),
          .open =
              [=](const ReaderSettings& settings) {
                return std::make_unique<HttpReader>(address, token, spoolBytes, settings);
              },
          .carries = SourceBinding::Carries::Documents,
          .metadata = {{"_topic", Type::String}}};
}

}  // namespace nostos
