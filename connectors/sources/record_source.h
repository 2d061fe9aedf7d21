// What all sources of encoded records share: decoding, the order policy, errors with their place, and silence.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>

#include "connectors/endpoints.h"
#include "connectors/kit/descriptor.h"
#include "connectors/kit/text_input.h"
#include "connectors/sources/bound_input.h"
#include "connectors/sources/decode_choice.h"
#include "connectors/sources/order_policy.h"

namespace nostos {

struct SourcePlan {
  BoundInput input;
  /// Empty for UTF-8.
  std::string encoding{};
  bool skipsMalformed = false;
  bool validatesAll = false;
  bool isLive = false;
  bool isText = true;
  bool follows = false;
  bool sorts = false;
  bool reloads = false;
  bool mayLackColumns = false;
  /// It is read in another source's place.
  bool standsIn = false;
  /// What was guessed about the time, for the summary.
  std::string timeReading{};
  /// Zero for none.
  Duration idleTimeout = 0;
  ClockHeartbeat clock{};
};

/// A file, connection or topic, and how far its records have been emitted.
struct RecordOrigin {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t lines = 0;
  /// If set, takes what is decoded in place of the plan.
  std::function<void(Decoded&)> collect{};

  /// Gives the malformed records their lines in the origin, and moves on past all lines.
  void number(Decoded& decoded);
};

/// What came with the messages from which some rows were decoded.
struct Envelopes {
  /// The transport's columns, and the arrivals, for each row. Without arrivals the rows have come just now.
  std::vector<Column> metadata{};
  std::vector<Time> arrivals{};
  /// That of the last message, even if it gave no row.
  std::optional<Time> lastArrival{};
  /// Set if `arriveEarly` has taken the columns.
  std::optional<ArrivedRows> rows{};
};

DataError malformedError(const std::string& origin, const MalformedRecord& record);

/// Each way to read derives from this and implements `read`.
class RecordSource : public Source, public HeedsDemand {
 public:
  RecordSource(SourcePlan plan, const SourceSettings& settings);

  SourceCounts counts() const override;
  SourceDetails details() const override;
  void finish(Output& output) override { policy_.finish(output); }
  Time heartbeat() const override { return policy_.heartbeat(); }
  Time latest() const override { return policy_.latest(); }
  void persist(Archive& archive) override;
  std::string problemIn(std::size_t column, Time start) const override;
  void require(Demand demand) override;

  const SourcePlan& plan() const { return plan_; }
  const DecodeSettings& decodeSettings() const { return decodeSettings_; }
  /// What a chunk may use in their place, as it is about to be decoded.
  const DecodeSettings& leastSettings(bool isNearEnd) { return choice_.settingsFor(bytesRead_, isNearEnd); }
  std::optional<Opening> open(std::string_view head, bool last) const;
  void countBytes(std::size_t bytes) { bytesRead_ += bytes; }

  void countNullMarkers(std::uint64_t count) { nullMarkers_ += count; }
  const ColumnSet& neededColumns() const { return policy_.needed(); }
  /// Appends the column `_file`.
  void addFileColumn(Decoded& decoded, const std::string& name) const;

  /// Takes the columns out as a batch, if delivery would neither add to them nor change them.
  std::optional<ArrivedRows> arriveEarly(Decoded& decoded) const;

  // These run in sequence with Chunk::emit.

  /// Emits what was decoded from `origin`, and moves its line on. Throws DataError at a record that ends the input.
  void deliver(Decoded& decoded, RecordOrigin& origin, Output& output, Envelopes envelopes = {});
  /// The same for rows that already have their final times, lines and columns.
  void deliverSettled(Decoded& decoded, const std::string& origin, Output& output, Envelopes envelopes = {});
  /// See OrderPolicy::followHistory.
  void followHistory(Time until, OrderPolicy::Sieve withoutRepeats) {
    policy_.followHistory(until, std::move(withoutRepeats));
  }
  /// Reports that the rest of `origin` cannot be read.
  void abandon(const std::string& problem, RecordOrigin& origin, Output& output);

  // The rest is for the reading thread. Each `submit` returns false once the feed has stopped.

  /// Runs `step` in sequence with the chunks.
  static bool submitStep(Feed& feed, std::function<void(Output&)> step);
  bool submitHeartbeat(Feed& feed, Time heartbeat);
  /// Waits for the descriptors for at most `timeout`, and moves time on as `idleTimeout` and HEARTBEAT ask. Only this
  /// wait counts as silence, so backpressure never does, and only a row ends a silence.
  Interruption::Outcome awaitInput(Feed& feed, const Interruption& interruption, std::vector<pollfd>& watched,
                                   Duration timeout = kInfinity);

 protected:
  /// Whether an origin that cannot be read any further costs only itself, as a server's connection does.
  virtual bool outlivesOrigins() const { return false; }
  void setBytesTotal(std::uint64_t bytes) { bytesTotal_ = bytes; }

 private:
  Duration patience() const;
  void noteSilence(Feed& feed, Duration waited);
  void noticeRows();
  /// Appends `_arrival` and the start that `maxSkew` gives, and returns the clock's time after these rows.
  Time addArrivals(Decoded& decoded, Envelopes envelopes);
  ArrivedRows arrive(Decoded& decoded) const;
  void noteBadValues(Decoded& decoded, const std::string& origin);
  void tellOfDropped(const Decoded& decoded, const std::string& origin);

  SourcePlan plan_;
  Notify notify_;
  OrderPolicy policy_;
  DecodeSettings decodeSettings_;
  DecodeChoice choice_{decodeSettings_};
  /// A row that is held back may leave for readers which came after it was decoded.
  std::atomic<bool> holdsRows_;
  mutable std::mutex problemsMutex_;
  /// By column, the start and the error of the first bad value in each of the last chunks that had one.
  std::map<std::size_t, std::deque<std::pair<Time, std::string>>> problems_;
  std::atomic<std::uint64_t> bytesRead_ = 0;
  std::atomic<std::uint64_t> bytesTotal_ = 0;
  std::atomic<std::uint64_t> nullMarkers_ = 0;
  std::atomic<std::uint64_t> skewed_ = 0;
  /// The chunks that had a row, and how many of them the reading thread knows of.
  std::atomic<std::uint64_t> chunksWithRows_ = 0;
  std::uint64_t chunksNoticed_ = 0;
  Duration silence_ = 0;
  Duration sinceTick_ = 0;
  Time followed_ = kBeginning;
};

/// Input up to this size is decoded on the reading thread, which is quicker than waking another.
inline constexpr std::size_t kSmallChunkBytes = 8192;

}  // namespace nostos
