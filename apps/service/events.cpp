#include "apps/service/events.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>

#include "apps/service/json.h"
#include "nostos/text.h"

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

RecentRowsPtr streamNamed(const std::string& name, const std::vector<RecentRowsPtr>& streams) {
  std::vector<std::string> names;
  for (const RecentRowsPtr& rows : streams) {
    if (sameName(names.emplace_back(rows->stream().name), name)) return rows;
  }
  throw Refusal(Status::NotFound, unknownName("stream", excerpt(name), names));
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
  void add(const RecentRowsPtr& rows, std::size_t history) {
    cursors_.push_back({rows, jsonString(rows->stream().name), rows->since(0, history).first});
  }

  /// One stream's events at a time, which bounds what a client that does not read can hold.
  std::optional<std::string> next() {
    // Something must follow the head of the response, or it may not be sent.
    if (!std::exchange(greeted_, true)) return kComment;
    for (Duration waited = 0; waited < kKeepAlive; waited += kTurn) {
      while (due_ < cursors_.size()) {
        if (std::string events = advance(cursors_[due_++]); !events.empty()) return events;
      }
      std::erase_if(cursors_, [](const Cursor& cursor) { return cursor.ended; });
      if (cursors_.empty() || engine_.awaitStop(std::chrono::nanoseconds(kTurn))) return std::nullopt;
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

  std::string advance(Cursor& cursor) const {
    const RecentRows::Excerpt fresh = cursor.rows->since(cursor.position, std::exchange(cursor.limit, limit_));
    std::string events;
    const auto send = [&](std::string_view event, const std::string& members) {
      events += fmt::format("event: {}\ndata: {{\"stream\":{},{}}}\n\n", event, cursor.quotedName, members);
    };
    if (fresh.first > cursor.position) send("missed", fmt::format("\"count\":{}", fresh.first - cursor.position));
    if (!fresh.batches.empty())
      send("rows", fmt::format("\"first\":{},{}", fresh.first, rowMembers(cursor.rows->stream().info, fresh.batches)));
    if (fresh.finished) send("end", fmt::format("\"count\":{}", fresh.next));
    cursor.position = fresh.next;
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
  const std::vector<RecentRowsPtr> streams = watchdog_.streams();
  for (const std::string& name : names) follower->add(streamNamed(name, streams), countParameter(request, "history"));
  return {.type = "text/event-stream", .stream = [follower] { return follower->next(); }};
}

}  // namespace nostos
