#include "apps/service/events.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "apps/service/json.h"

namespace nostos {
namespace {

constexpr std::size_t kMostFollowers = 64;
constexpr std::size_t kMostStreams = 100;
constexpr std::size_t kMostRows = 10'000;
/// Rows are fetched in turns, so that a query does nothing to wake a follower.
constexpr Duration kTurn = 50 * kMillisecond;
/// Only a write shows that a client has gone.
constexpr Duration kKeepAlive = kSecond;
constexpr const char* kComment = ":\n\n";

std::size_t countParameter(const Request& request, const std::string& name) {
  const auto found = request.parameters.find(name);
  std::size_t count = kMostRows;
  if (found != request.parameters.end() && (!absl::SimpleAtoi(found->second, &count) || count > kMostRows))
    throw UsageError(fmt::format("'{}' must be a number of rows, from 0 to {}", name, kMostRows));
  return count;
}

/// An event's id has each stream's id and next position, as in "17:250,18:4".
std::optional<std::uint64_t> positionIn(const std::string& eventId, const RecentRows& rows) {
  const std::string prefix = fmt::format("{}:", rows.id());
  for (const absl::string_view part : absl::StrSplit(eventId, ',')) {
    std::uint64_t position = 0;
    if (absl::StartsWith(part, prefix) && absl::SimpleAtoi(part.substr(prefix.size()), &position))
      return std::min(position, rows.since(0, 0).next);
  }
  return std::nullopt;
}

class Follower {
 public:
  Follower(const Engine& engine, std::atomic<std::size_t>& count, std::size_t limit)
      : engine_(engine), count_(count), limit_(limit) {
    if (++count_ <= kMostFollowers) return;
    --count_;
    throw Refusal(Status::Unavailable, fmt::format("at most {} clients may follow streams at once", kMostFollowers));
  }
  Follower(const Follower&) = delete;
  ~Follower() { --count_; }

  /// The place is taken before the response begins, so a client that has its head misses nothing unannounced.
  void add(const RecentRowsPtr& rows, std::size_t history, const std::string& lastEventId) {
    const std::uint64_t position = positionIn(lastEventId, *rows).value_or(rows->since(0, history).first);
    cursors_.push_back({rows, jsonString(rows->stream().name), position});
  }

  /// One stream's events at a time, which bounds what a client that does not read can hold.
  std::optional<std::string> next() {
    // Something must follow the head of the response, or it may not be sent.
    if (!std::exchange(greeted_, true)) return kComment;
    for (Duration waited = 0; waited < kKeepAlive; waited += kTurn) {
      while (due_ < cursors_.size()) {
        if (std::string events = advance(cursors_[due_++]); !events.empty()) return events;
      }
      if (std::ranges::all_of(cursors_, &Cursor::ended) || engine_.awaitStop(std::chrono::nanoseconds(kTurn)))
        return std::nullopt;
      due_ = 0;
    }
    return kComment;
  }

 private:
  struct Cursor {
    RecentRowsPtr rows;
    std::string quotedName;
    std::uint64_t position;
    std::size_t limit = kMostRows;
    bool ended = false;
  };

  std::string eventId() const {
    std::string id;
    for (const Cursor& cursor : cursors_)
      id += fmt::format("{}{}:{}", id.empty() ? "" : ",", cursor.rows->id(), cursor.position);
    return id;
  }

  std::string advance(Cursor& cursor) const {
    if (cursor.ended) return {};
    cursor.rows->noteFollower();
    const RecentRows::Excerpt fresh = cursor.rows->since(cursor.position, std::exchange(cursor.limit, limit_));
    std::string events;
    const auto send = [&](std::string_view event, std::uint64_t next, const std::string& members) {
      cursor.position = next;
      events += fmt::format("event: {}\ndata: {{\"stream\":{},{}}}\nid: {}\n\n", event, cursor.quotedName, members,
                            eventId());
    };
    if (fresh.first > cursor.position)
      send("missed", fresh.first, fmt::format("\"count\":{}", fresh.first - cursor.position));
    if (!fresh.batches.empty())
      send("rows", fresh.next,
           fmt::format("\"first\":{},{}", fresh.first, rowMembers(cursor.rows->stream().info, fresh.batches)));
    if (fresh.finished) send("end", fresh.next, fmt::format("\"count\":{}", fresh.next));
    cursor.ended = fresh.finished;
    return events;
  }

  const Engine& engine_;
  std::atomic<std::size_t>& count_;
  std::size_t limit_;
  std::vector<Cursor> cursors_;
  std::size_t due_ = 0;
  bool greeted_ = false;
};

}  // namespace

Response Followers::follow(const std::vector<std::string>& names, const Request& request) {
  if (names.empty() || names.size() > kMostStreams)
    throw UsageError(fmt::format("name from 1 to {} streams, as in ?stream=a&stream=b", kMostStreams));
  const auto follower = std::make_shared<Follower>(engine_, count_, countParameter(request, "limit"));
  for (const std::string& name : names)
    follower->add(watchdog_.stream(name), countParameter(request, "history"), request.header("last-event-id"));
  return {.type = "text/event-stream", .stream = [follower] { return follower->next(); }};
}

}  // namespace nostos
