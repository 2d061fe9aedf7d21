// Posts rows to a URL, one after another or in groups.
#include <fmt/format.h>

#include <atomic>

#include "connectors/http/http_transports.h"
#include "connectors/http/poster.h"
#include "connectors/json/json_cells.h"
#include "connectors/kit/threaded_sink.h"
#include "nostos/clock.h"
#include "nostos/files.h"

namespace nostos {
namespace {

struct HttpSettings {
  std::string sinkName;
  PostSettings post;
  std::int64_t retries;
  DeliveryOptions delivery;
  /// Zero if each row is a post.
  Duration groupWait;
};

class HttpSink final : public ThreadedSink {
 public:
  HttpSink(const HttpSettings& settings, const Encoder& format, std::unique_ptr<Encoder> encoder, KeyOf groupOf,
           const Notify& notify)
      : ThreadedSink(std::move(encoder), settings.delivery, notify, std::move(groupOf)),
        settings_(settings),
        format_(format),
        poster_(settings.post, settings.post.wholeUrl(), format.contentType(), stopping()) {
    start([this] { deliverAll(); });
  }

  ~HttpSink() override { stop(); }

  void suspend() override {
    isSuspended_ = true;
    ThreadedSink::suspend();
  }

  void close() override {
    // What a checkpoint has kept is for the next run to send.
    if (settings_.groupWait > 0 && !isSuspended_) {
      noteProgress();
      isClosing_ = true;
      wake();
    }
    ThreadedSink::close();
  }

 private:
  static constexpr std::size_t kMostRowsInGroup = 1000;

  struct Group {
    Messages rows;
    /// On the steady clock.
    Time due;
  };

  void deliverAll() {
    for (Messages messages; receive(messages, groups_.empty() ? kHour : groups_.front().due - steadyNow());) {
      for (const Message* message : messages) {
        if (settings_.groupWait > 0) {
          addToGroup(*message);
        } else {
          deliver({message}, message->payload);
        }
      }
      while (!groups_.empty() && (isClosing_ || groups_.front().due <= steadyNow())) deliverFirstGroup();
    }
  }

  /// The rows' own times end a wait too, so a file that is read flat out gives the groups that it gave live.
  void addToGroup(const Message& message) {
    while (!groups_.empty() && message.start > shifted(groups_.front().rows[0]->start, settings_.groupWait))
      deliverFirstGroup();
    Group*& group = groupsByKey_[message.key];
    if (group == nullptr) group = &groups_.emplace_back(Group{.due = steadyNow() + settings_.groupWait});
    group->rows.push_back(&message);
    ++held_;
    if (group->rows.size() == kMostRowsInGroup) {
      for (const auto key = message.key; groupsByKey_.contains(key);) deliverFirstGroup();
    }
    if (held_ >= settings_.delivery.queue) deliverFirstGroup();
  }

  void deliverFirstGroup() {
    const Messages rows = std::move(groups_.front().rows);
    groups_.pop_front();
    groupsByKey_.erase(rows[0]->key);
    held_ -= rows.size();
    std::vector<std::string_view> payloads;
    for (const Message* row : rows) payloads.emplace_back(row->payload);
    deliver(rows, format_.join(payloads));
  }

  void deliver(const Messages& rows, const std::string& body) {
    const std::string key =
        fmt::format("{:08x}-{}-{}-{:08x}", checksum(settings_.sinkName), rows[0]->start, rows[0]->tie, checksum(body));
    poster_.forgetFailures();
    Poster::Outcome outcome = poster_.post(body, key);
    for (std::int64_t retry = 0;
         outcome == Poster::Outcome::MayRetry && retry < settings_.retries && !stopping().triggered(); ++retry) {
      noteProblem(poster_.cause());
      outcome = poster_.post(body, key);
    }
    for (const Message* row : rows) {
      if (outcome == Poster::Outcome::Delivered) {
        delivered(*row);
      } else if (!stopping().triggered()) {
        giveUp(*row, poster_.cause());
      }
    }
  }

  HttpSettings settings_;
  const Encoder& format_;
  Poster poster_;
  std::atomic<bool> isSuspended_ = false;
  std::atomic<bool> isClosing_ = false;
  /// The oldest first.
  std::deque<Group> groups_;
  std::map<std::optional<std::string>, Group*> groupsByKey_;
  std::size_t held_ = 0;
};

}  // namespace

SinkOpener bindHttpSink(Options& options) {
  const HttpSettings settings{.sinkName = options.call().statementName,
                              .post = PostSettings::from(options),
                              .retries = options.integer("retries", 5, 0, 1'000'000),
                              .delivery = DeliveryOptions::from(options),
                              .groupWait = options.delay("groupWait")};
  const StreamInfo stream = options.call().input();
  std::vector<std::size_t> groupBy;
  if (const Literal* names = options.find("groupBy")) {
    if (settings.groupWait == 0) names->fail("'groupBy' needs 'groupWait'");
    for (const Literal& name : names->asList()) groupBy.push_back(findColumn(stream.schema, name));
  }
  return [=](std::unique_ptr<Encoder> encoder, const Notify& notify) {
    const auto groupOf = [groupBy, cells = std::make_shared<JsonCells>(stream, TextStyle{})](const Batch& batch,
                                                                                             std::size_t row) {
      std::string key;
      for (const std::size_t column : groupBy) key.append(cells->value(batch, row, column)) += ',';
      return key;
    };
    const Encoder& format = *encoder;
    return std::make_unique<HttpSink>(settings, format, std::move(encoder), groupOf, notify);
  };
}

}  // namespace nostos
