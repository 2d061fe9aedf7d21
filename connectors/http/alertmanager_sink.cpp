// Alertmanager keeps an alert only until its `endsAt`. So a firing alert is sent again and again, each time with an end
// a few repeats ahead, and a resolved one once, with its real end.
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "connectors/http/firing_alerts.h"
#include "connectors/http/http_transports.h"
#include "connectors/http/poster.h"
#include "connectors/json/json_cells.h"
#include "connectors/kit/descriptor.h"
#include "connectors/kit/threaded_sink.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// Which columns give the parts of an alert.
struct AlertColumns {
  using Named = std::map<std::string, std::size_t>;

  explicit AlertColumns(Options& options);

  Named labels;
  Named annotations;
  std::size_t state = 0;
  std::optional<std::size_t> since;
  std::optional<std::size_t> at;
};

/// Prometheus allows letters, digits and underscores.
std::string labelNameOf(std::string name) {
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return name.empty() || absl::ascii_isdigit(name[0]) ? "_" + name : name;
}

AlertColumns::AlertColumns(Options& options) {
  const Schema& schema = options.call().input().schema;
  const auto find = [&](const char* name, Type type) -> std::optional<std::size_t> {
    const auto found = std::ranges::find_if(
        schema, [&](const Field& field) { return sameName(field.name, name) && field.type == type; });
    return found != schema.end() ? std::optional<std::size_t>(found - schema.begin()) : std::nullopt;
  };
  const std::optional<std::size_t> alert = find("alert", Type::String);
  if (!alert || !find("state", Type::String))
    options.call().fail("Alertmanager needs the rows of an alert, with the text columns 'alert' and 'state'");
  labels["alertname"] = *alert;
  state = *find("state", Type::String);
  since = find("since", Type::Timestamp);
  at = find("at", Type::Timestamp);
  const Literal* given = options.find("labels");
  ColumnSet isLabel(schema.size());
  for (const Literal& name : given != nullptr ? given->asList() : std::vector<Literal>()) {
    const std::size_t column = findColumn(schema, name);
    if (column == state || column == at) name.fail("a label must stay the same until its alert is resolved");
    isLabel[column] = true;
  }
  const std::vector<std::string> names = columnHeaders(schema);
  for (std::size_t column = 0; column < schema.size(); ++column) {
    if (column == alert || column == state || column == since || column == at) continue;
    if (given == nullptr) isLabel[column] = column < state || sameName(names[column], "severity");
    if (!(isLabel[column] ? labels : annotations).emplace(labelNameOf(names[column]), column).second)
      options.call().fail(
          fmt::format("two columns would have the name {} in Alertmanager", labelNameOf(names[column])));
  }
}

/// A message's key is its labels. Its payload is the alert's other members, with an end only if it is resolved.
class AlertEncoder final : public Encoder {
 public:
  AlertEncoder(AlertColumns columns, const StreamInfo& stream) : columns_(std::move(columns)), cells_(stream, {}) {}

  static bool isFiring(std::string_view payload) { return !payload.starts_with(R"("endsAt")"); }
  static std::string endAt(Time end) { return fmt::format(R"("endsAt":"{}",)", isoTimeText(end)); }

  std::string labelsOf(const Batch& batch, std::size_t row) { return objectOf(columns_.labels, batch, row); }

  void appendMessage(const Batch& batch, std::size_t row, std::string& out) override {
    // A device's clock may be ahead of Alertmanager's, which would then keep a resolved alert.
    const auto timeIn = [&](std::optional<std::size_t> column) {
      const Time time =
          column && !batch.column(*column).isNull(row) ? batch.column(*column).integer(row) : batch.start(row);
      return time == kBeginning ? wallNow() : std::min(time, wallNow());
    };
    const Time since = timeIn(columns_.since);
    if (cells_.text(batch, row, columns_.state) != "firing") out += endAt(std::max(since, timeIn(columns_.at)));
    out += fmt::format(R"("startsAt":"{}","annotations":{})", isoTimeText(since),
                       objectOf(columns_.annotations, batch, row));
  }

 private:
  std::string objectOf(const AlertColumns::Named& members, const Batch& batch, std::size_t row) {
    std::string object = "{";
    for (const auto& [name, column] : members) {
      const std::string_view text = cells_.text(batch, row, column);
      if (!text.empty()) object += fmt::format(R"({}"{}":"{}")", object.size() > 1 ? "," : "", name, text);
    }
    return object + '}';
  }

  AlertColumns columns_;
  JsonCells cells_;
};

std::string alertsUrlOf(std::string url) {
  constexpr std::string_view kRoute = "/api/v2/alerts";
  if (url.ends_with('/')) url.pop_back();
  return url.ends_with(kRoute) ? url : url.append(kRoute);
}

class AlertmanagerSink final : public ThreadedSink {
 public:
  AlertmanagerSink(const PostSettings& post, DeliveryOptions delivery, Duration repeat, AlertEncoder& format,
                   std::unique_ptr<Encoder> encoder, bool rowsAreOpen, const Notify& notify)
      : ThreadedSink(std::move(encoder), delivery, notify,
                     [&format](const Batch& batch, std::size_t row) { return format.labelsOf(batch, row); }),
        format_(format),
        rowsAreOpen_(rowsAreOpen),
        repeat_(repeat),
        poster_(post, alertsUrlOf(post.wholeUrl()), "application/json", stopping()) {
    start([this] { deliverAll(); });
  }

  ~AlertmanagerSink() override { stop(); }

  void persist(Archive& archive) override {
    {
      const std::scoped_lock lock(firingMutex_);
      archive(alerts_);
      if (archive.loading()) nextRepeat_ = 0;
    }
    ThreadedSink::persist(archive);
    if (archive.loading()) wake();
  }

  void write(const Input& input) override {
    ThreadedSink::write(input);
    const Batch& batch = input.batch();
    for (std::size_t row = 0; rowsAreOpen_ && row < batch.size(); ++row)
      ends_[format_.labelsOf(batch, row)] = batch.end(row);
    closes_.insert(closes_.end(), input.closes.begin(), input.closes.end());
  }

  /// Ends count only once their rows have been sent.
  bool tryFlush() override {
    if (!ThreadedSink::tryFlush()) return false;
    const std::scoped_lock lock(firingMutex_);
    for (const auto& [labels, end] : std::exchange(ends_, {})) alerts_.noteEnd(labels, end);
    for (const Close& each : std::exchange(closes_, {})) alerts_.close(each.token);
    if (alerts_.hasOrphans()) wake();
    return true;
  }

  void noteUpstream(const std::multimap<std::string, std::string>& keys) override {
    const std::scoped_lock lock(firingMutex_);
    alerts_.noteUpstream(keys);
    wake();
  }

  void succeed(Sink& earlier) override {
    const std::scoped_lock lock(firingMutex_);
    alerts_ = dynamic_cast<AlertmanagerSink&>(earlier).alerts_;
    nextRepeat_ = 0;
    wake();
  }

 private:
  static constexpr std::size_t kMostAlertsInPost = 500;
  /// As Prometheus does, so that a few repeats may fail.
  static constexpr int kRepeatsUntilEnd = 4;

  void send(const Message& message) override {
    const std::scoped_lock lock(firingMutex_);
    if (AlertEncoder::isFiring(message.payload)) {
      alerts_.fire(*message.key, message.payload);
    } else {
      alerts_.resolve(*message.key);
    }
    ThreadedSink::send(message);
  }

  void deliverAll() {
    for (Messages messages; receive(messages, nextRepeat_ - steadyNow());) {
      std::unique_lock lock(firingMutex_);
      std::vector<Alert> ended;
      for (const auto& [labels, payload] : alerts_.takeOrphans())
        ended.push_back({labels, AlertEncoder::endAt(wallNow()) + payload});
      // An orphan's own firing row may have come just now, and must go first.
      Messages more;
      if (!ended.empty() && !receive(more, 0)) return;
      lock.unlock();
      messages.insert(messages.end(), more.begin(), more.end());
      std::vector<Alert> changes;
      changes.reserve(messages.size());
      for (const Message* message : messages) changes.push_back({*message->key, message->payload, message});
      postAll(changes);
      postAll(ended);
      if (steadyNow() >= nextRepeat_) postAll(takeRepeats());
    }
  }

  struct Alert {
    std::string labels;
    std::string payload;
    /// Null unless it is a row.
    const Message* message = nullptr;
  };

  std::vector<Alert> takeRepeats() {
    const std::scoped_lock lock(firingMutex_);
    nextRepeat_ = steadyNow() + repeat_;
    std::vector<Alert> alerts;
    alerts.reserve(alerts_.firing().size());
    for (const auto& [labels, payload] : alerts_.firing()) alerts.push_back({labels, payload});
    return alerts;
  }

  void postAll(const std::vector<Alert>& alerts) {
    for (std::size_t at = 0; at < alerts.size(); at += kMostAlertsInPost)
      post(std::span(alerts).subspan(at, std::min(kMostAlertsInPost, alerts.size() - at)));
  }

  std::string bodyOf(std::span<const Alert> alerts) const {
    const std::string end = AlertEncoder::endAt(wallNow() + kRepeatsUntilEnd * repeat_);
    std::string body;
    for (const Alert& alert : alerts)
      body += fmt::format(R"({}{{"labels":{},{}{}}})", body.empty() ? '[' : ',', alert.labels,
                          AlertEncoder::isFiring(alert.payload) ? end : "", alert.payload);
    return body + ']';
  }

  void post(std::span<const Alert> alerts) {
    Poster::Outcome outcome = poster_.post(bodyOf(alerts), {});
    for (; outcome == Poster::Outcome::MayRetry; outcome = poster_.post(bodyOf(alerts), {})) {
      if (stopping().triggered()) return;
      noteProblem(poster_.cause());
      // It may come back knowing nothing.
      nextRepeat_ = 0;
    }
    if (outcome == Poster::Outcome::Delivered) noteRecovery();
    for (const Alert& alert : alerts) {
      if (outcome == Poster::Outcome::Delivered) {
        if (alert.message != nullptr) delivered(*alert.message);
      } else if (alert.message != nullptr) {
        giveUp(*alert.message, poster_.cause());
      } else {
        noteProblem(poster_.cause());
      }
    }
  }

  AlertEncoder& format_;
  bool rowsAreOpen_;
  /// Of what was written since the last flush.
  std::map<std::string, Time> ends_;
  std::vector<Close> closes_;
  Duration repeat_;
  Poster poster_;
  /// On the steady clock.
  std::atomic<Time> nextRepeat_ = 0;
  std::mutex firingMutex_;
  FiringAlerts alerts_;
};

}  // namespace

RowSinkOpener bindAlertmanagerSink(Options& options) {
  return [post = PostSettings::from(options), delivery = DeliveryOptions::from(options),
          repeat = options.delay("repeat", kMinute), columns = AlertColumns(options),
          stream = options.call().input()](const RowSinkSettings& settings) {
    auto encoder = std::make_unique<AlertEncoder>(columns, stream);
    AlertEncoder& format = *encoder;
    return std::make_unique<AlertmanagerSink>(post, delivery, repeat, format, std::move(encoder), stream.ends.open,
                                              settings.notify);
  };
}

}  // namespace nostos
