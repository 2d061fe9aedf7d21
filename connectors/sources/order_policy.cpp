#include "connectors/sources/order_policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "operators/expressions/vector_loops.h"
#include "operators/text/time_text.h"

namespace nostos {
namespace {

ColumnSet usedOn(const std::vector<ColumnSet>& used, std::size_t port, std::size_t columns) {
  ColumnSet set = port < used.size() ? used[port] : ColumnSet{};
  set.resize(columns);
  return set;
}

ColumnSet neededColumns(const SourceDescription& source, const std::vector<ColumnSet>& used) {
  ColumnSet needed = usedOn(used, 0, source.schema.size());
  const ColumnSet late = usedOn(used, kLatePort, source.schema.size());
  for (std::size_t i = 0; i < needed.size(); ++i) {
    needed[i] = needed[i] || late[i] || i == source.startColumn || i == source.endColumn || i == source.ownTimeColumn;
  }
  return needed;
}

}  // namespace

OrderPolicy::OrderPolicy(const SourceDescription& source, const std::vector<ColumnSet>& used)
    : source_(source),
      needed_(neededColumns(source, used)),
      waiting_(source.schema, needed_),
      lateRows_(source.schema, usedOn(used, kLatePort, source.schema.size())),
      malformedRows_(source.ports()[kMalformedPort].schema) {}

Time OrderPolicy::lateBefore() const {
  if (greatest_ == kBeginning) return promised_;
  const bool strict = source_.strictlyIncreasing && greatest_ < kMaxTime;
  return std::max(promised_, shifted(greatest_, (strict ? 1 : 0) - source_.lateness));
}

ArrivedRows OrderPolicy::arrive(std::vector<ColumnPtr> columns, std::size_t rows) const {
  Batch batch = rows == 0 ? Batch{} : withIntervals(std::move(columns), rows);
  const bool rise = rises(batch);
  return {std::move(batch), rise};
}

void OrderPolicy::accept(ArrivedRows arrived, Output& output, std::span<const MalformedRecord> malformed) {
  Batch& batch = arrived.batch;
  std::size_t rows = batch.size();
  if (withoutRepeats_ && rows > 0) {
    checkTimes(batch);
    batch = withoutRepeats_(batch);
    arrived.rise = rises(batch);
    if (std::exchange(rows, batch.size()) != batch.size()) {
      for (const MalformedRecord& record : std::exchange(malformed, {})) addMalformed(record);
    }
  }
  if (!source_.startColumn || (malformed.empty() && arrived.rise && followsInOrder(batch))) {
    for (const MalformedRecord& record : malformed) addMalformed(record);
    if (rows > 0) {
      greatest_ = batch.start(rows - 1);
      rows_ += rows;
      emitRows(std::move(batch), output);
    }
  } else {
    checkTimes(batch);
    // A row with a bad value counts as malformed, and so not as accepted.
    std::uint64_t spoiled = 0;
    for (std::uint32_t row = 0; row <= rows; ++row) {
      bool isSpoiled = false;
      for (; !malformed.empty() && malformed[0].rowsBefore == row; malformed = malformed.subspan(1)) {
        addMalformed(malformed[0]);
        isSpoiled = isSpoiled || malformed[0].column.has_value();
      }
      if (row < rows && judge(batch, row, output) && isSpoiled) ++spoiled;
    }
    pass(batch, accepted_, output);
    accepted_.clear();
    rows_ -= std::min(rows_.load(), spoiled);
  }
  release(lateBefore(), output);
}

Batch OrderPolicy::withIntervals(std::vector<ColumnPtr> columns, std::size_t rows) const {
  Batch batch{.columns = std::move(columns)};
  if (source_.startColumn) {
    batch.starts = batch.columns[*source_.startColumn];
  } else {
    Column starts(Type::Timestamp);
    starts.words.resize(rows, kBeginning);
    batch.starts = share(std::move(starts));
  }
  if (source_.endColumn) batch.ends = batch.columns[*source_.endColumn];
  if (batch.ends && batch.ends->hasNulls()) {
    Column ends(Type::Timestamp);
    for (std::size_t row = 0; row < rows; ++row)
      ends.appendInteger(batch.ends->isNull(row) ? kInfinity : batch.end(row));
    batch.ends = share(std::move(ends));
  }
  return batch;
}

bool OrderPolicy::followsInOrder(const Batch& batch) const {
  return batch.empty() ||
         (!holdsRows() && suspect_.empty() && batch.start(0) >= lateBefore() && !isJump(batch.start(0)));
}

bool OrderPolicy::rises(const Batch& batch) const {
  if (batch.empty()) return true;
  if (source_.lateness > 0 || batch.ends || batch.starts->hasNulls()) return false;
  if (!source_.startColumn) return true;
  const Time* starts = batch.starts->words.data();
  const std::size_t rows = batch.size();
  if (starts[0] < kMinTime || starts[rows - 1] > kMaxTime) return false;
  const std::uint64_t leastStep = source_.strictlyIncreasing ? 1 : 0;
  const std::uint64_t greatestStep = source_.maxJump > 0 ? source_.maxJump : kInfinity;
  return risesWithin({starts, rows}, leastStep, greatestStep);
}

void OrderPolicy::checkTimes(const Batch& batch) const {
  for (std::size_t row = 0; row < batch.size(); ++row) {
    const Time end = batch.end(row);
    if (batch.starts->isNull(row) || !isInstant(batch.start(row)) || !(isInstant(end) || end == kInfinity)) {
      throw DataError(fmt::format("{}: a row's time is null or outside the years 1684 to 2255", source_.name));
    }
  }
}

bool OrderPolicy::isJump(Time start) const {
  return source_.maxJump > 0 && latest() != kBeginning && start > shifted(latest(), source_.maxJump);
}

/// False if the row is dropped.
bool OrderPolicy::judge(const Batch& batch, std::uint32_t row, Output& output) {
  const Time start = batch.start(row);
  if (batch.end(row) <= start) {
    ++empty_;
    return false;
  }
  if (!suspect_.empty() && isJump(start)) {
    pass(batch, accepted_, output);
    accepted_.clear();
    believeSuspect(output);
  } else if (!suspect_.empty()) {
    addLate(std::exchange(suspect_, {}), 0, true);
  }
  if (start < lateBefore()) {
    addLate(batch, row, false);
    return false;
  }
  if (isJump(start)) {
    suspect_ = batch.slice(row, row + 1);
    return true;
  }
  greatest_ = std::max(greatest_, start);
  accepted_.push_back(row);
  return true;
}

void OrderPolicy::believeSuspect(Output& output) {
  greatest_ = suspect_.start(0);
  pass(std::exchange(suspect_, {}), std::array<std::uint32_t, 1>{0}, output);
}

SourceDetails OrderPolicy::details() const {
  return {.held = held_, .neededLateness = neededLateness_, .firstStart = firstStart_, .lastStart = lastStart_};
}

std::string OrderPolicy::takeLateCause() {
  if (!untoldLate_) return {};
  const LateRow row = *std::exchange(untoldLate_, std::nullopt);
  const char* cause = row.jumped                    ? "is more than 'maxJump' ahead of"
                      : row.behindClock             ? "is behind the time to which a silence had moved the source,"
                      : row.start == row.sourceTime ? "is not 'strictlyIncreasing' after"
                                                    : "is more than 'lateness' behind";
  return fmt::format("its time {} {} {}", isoTimeText(row.start), cause, isoTimeText(row.sourceTime));
}

void OrderPolicy::emitRows(Batch batch, Output& output) {
  if (firstStart_.load(std::memory_order_relaxed) == kBeginning) firstStart_ = batch.start(0);
  lastStart_.store(batch.start(batch.size() - 1), std::memory_order_relaxed);
  if (source_.ownTimeColumn) batch.columns.pop_back();
  output.emit(std::move(batch));
}

void OrderPolicy::addLate(const Batch& batch, std::size_t row, bool jumped) {
  ++late_;
  const Time start = batch.start(row);
  const bool behindClock = !jumped && start < promised_;
  if (!untoldLate_) untoldLate_ = {start, behindClock || jumped ? latest() : greatest_, jumped, behindClock};
  Duration behind = 0;
  if (!jumped && !behindClock && !__builtin_sub_overflow(greatest_, start, &behind) && behind > neededLateness_)
    neededLateness_ = behind;
  for (const std::size_t i : lateRows_.kept()) {
    if (batch.columns[i]) {
      lateRows_.column(i).appendRow(batch.column(i), row);
    } else {
      lateRows_.column(i).appendNull();
    }
  }
  lateRows_.appendInterval(sideStart(), kInfinity);
}

void OrderPolicy::addMalformed(const MalformedRecord& record) {
  ++malformed_;
  malformedRows_.column(0).appendInteger(static_cast<std::int64_t>(record.position));
  malformedRows_.column(1).appendText(record.text);
  malformedRows_.column(2).appendText(record.reason);
  malformedRows_.appendInterval(sideStart(), kInfinity);
}

void OrderPolicy::pass(const Batch& batch, std::span<const std::uint32_t> rows, Output& output) {
  if (rows.empty()) return;
  rows_ += rows.size();
  if (!holdsRows()) return emitRows(batch.filter(rows), output);
  waiting_.add(batch, rows);
}

void OrderPolicy::release(Time through, Output& output) {
  if (holdsRows()) {
    if (Batch due = waiting_.takeThrough(through); !due.empty()) emitRows(std::move(due), output);
    output.checkMemory(waiting_.bytes());
  }
  held_.store(waiting_.size() + suspect_.size(), std::memory_order_relaxed);
  if (lateRows_.size() > 0) output.emit(lateRows_.take(), kLatePort);
  if (malformedRows_.size() > 0) output.emit(malformedRows_.take(), kMalformedPort);
}

void OrderPolicy::advance(Time heartbeat, Output& output) {
  if (!source_.startColumn || heartbeat <= promised_) return;
  heartbeat = std::clamp(heartbeat, kMinTime, kMaxTime);
  if (!suspect_.empty() && suspect_.start(0) <= shifted(heartbeat, source_.maxJump)) believeSuspect(output);
  promised_ = heartbeat;
  release(lateBefore(), output);
}

void OrderPolicy::finish(Output& output) {
  if (!suspect_.empty()) believeSuspect(output);
  release(kInfinity, output);
}

void OrderPolicy::persist(Archive& archive) {
  // A run that resumes this may know nothing of the history.
  Time promised = std::max(promised_, historyUntil_);
  archive(greatest_, promised, waiting_, suspect_);
  if (archive.loading()) promised_ = promised;
  for (std::atomic<std::uint64_t>* counter : {&rows_, &late_, &malformed_, &empty_}) {
    std::uint64_t count = *counter;
    archive(count);
    *counter = count;
  }
  if (archive.format() == 1 || archive.measuring()) return;
  Time reached = lateBefore();
  std::vector<std::string> names;
  for (const Field& field : source_.schema) names.push_back(field.name);
  archive(reached, names);
  if (!archive.loading()) return;
  // More lateness cannot take back what has been promised.
  if (reached > lateBefore()) promised_ = reached;
  waiting_.mapColumns(names, source_.schema);
  if (suspect_.empty()) return;
  std::vector<Column> held;
  held.reserve(suspect_.columns.size());
  for (const ColumnPtr& column : suspect_.columns) held.push_back(column ? *column : Column(Type::Long));
  suspect_.columns.clear();
  for (Column& column : columnsAs(source_.schema, names, held, 1)) suspect_.columns.push_back(share(std::move(column)));
}

}  // namespace nostos
