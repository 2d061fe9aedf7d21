// Reads all its files, and then gives their rows by time. A checkpoint holds only how far that has come, so a run that
// resumes sorts again and passes over what has left.
#include "connectors/file_reading/file_blocks.h"
#include "connectors/file_reading/file_sources.h"
#include "connectors/file_reading/row_sorter.h"
#include "connectors/sources/row_sender.h"

namespace nostos {
namespace {

std::size_t sortBudgetOf(const SourceSettings& settings) {
  constexpr std::size_t kLeast = std::size_t{1} << 20;
  constexpr std::size_t kMost = std::size_t{256} << 20;
  // A growing column may take twice its size, and the sorted copy once more.
  return settings.memoryLimit == 0 ? kMost : std::clamp(settings.memoryLimit / 4, kLeast, kMost);
}

class SortedSource final : public RecordSource {
 public:
  SortedSource(std::vector<std::string> names, std::shared_ptr<InputFile> first, const SourcePlan& plan,
               const SourceSettings& settings)
      : RecordSource(plan, settings),
        names_(std::move(names)),
        first_(std::move(first)),
        timeColumn_(*plan.input.source.startColumn),
        sorter_(plan.input.source.schema, neededColumns(), timeColumn_, sortBudgetOf(settings)),
        sender_(*this, settings, interruption_) {
    for (const std::string& name : names_) size_ += sizeOfFile(name);
    setBytesTotal(savedSize_ = size_);
  }

  void read(Feed& feed) override {
    // A pipe does not bring its old rows again.
    resumed_ = first_->isRegular() ? passed_ : Progress{};
    for (const std::string& name : names_) {
      if (!readFile(&name == names_.data() ? first_ : std::make_shared<InputFile>(name), feed)) return;
    }
    sorter_.sort();
    if (sendRows(feed) && submit(feed)) feed.end();
  }

  void interrupt() override { interruption_.trigger(); }

  void persist(Archive& archive) override {
    RecordSource::persist(archive);
    // Of many files the first may well have been removed since.
    std::uint64_t identified = names_.size() == 1 ? first_->size() : 0;
    archive(passed_, savedSize_, identified);
    if (identified > 0) first_->persistIdentity(archive, identified);
  }

  std::uint64_t unreadBytes() const override { return size_ - std::min(size_, savedSize_); }

 private:
  struct Progress {
    std::uint64_t malformed = 0;
    std::uint64_t rows = 0;
    /// The last start, and the rows that had it.
    Time start = kBeginning;
    std::uint64_t ties = 0;
  };

  bool submit(Feed& feed) {
    return sender_.submit(feed, [this, sent = sent_] {
      if (sent.malformed >= passed_.malformed && sent.rows >= passed_.rows) passed_ = sent;
    });
  }

  bool readFile(const std::shared_ptr<InputFile>& file, Feed& feed) {
    FileBlocks blocks(*this, file, {});
    for (bool more = true; more;) {
      const std::uint64_t before = file->bytesTaken();
      if (!file->isRegular() && !file->hasReadAhead()) interruption_.waitFor(file->descriptor(), POLLIN);
      if (interruption_.triggered()) return false;
      more = blocks.read(std::size_t{256} << 10);
      if (!more) blocks.finish();
      countBytes(file->bytesTaken() - before);
      for (; !blocks.blocks.empty(); blocks.blocks.pop_front()) {
        if (!addBlock(blocks.blocks.front().decoded, file->name(), feed)) return false;
      }
    }
    return true;
  }

  bool addBlock(Decoded& decoded, const std::string& file, Feed& feed) {
    countNullMarkers(decoded.nullMarkers);
    for (MalformedRecord& record : decoded.malformed) {
      const bool isFatal = decoded.stopped() && &record == &decoded.malformed.back();
      if (++sent_.malformed <= resumed_.malformed && !isFatal) continue;
      if (isFatal) throw malformedError(file, record);
      sender_.addMalformed(std::move(record), file, names_.size() > 1);
      if (sender_.room() == 0 && !submit(feed)) return false;
    }
    if (plan().input.source.hasFileColumn) addFileColumn(decoded, file);
    sorter_.add(decoded.columns, decoded.rows);
    return true;
  }

  /// How many of these rows left before the checkpoint. Rows that the files have gained before that point are sent,
  /// though not the very same ones, and so are counted as late.
  std::size_t countResumed(const Column& times, std::size_t begin, std::size_t end) {
    std::size_t row = begin;
    for (; row < end && times.integer(row) <= resumed_.start; ++row) {
      const bool isTie = times.integer(row) == resumed_.start;
      if (isTie ? resumed_.ties == 0 : resumed_.rows == resumed_.ties) break;
      resumed_.ties -= isTie ? 1 : 0;
      --resumed_.rows;
    }
    return row - begin;
  }

  bool sendRows(Feed& feed) {
    for (RowSorter::Rows rows; (rows = sorter_.next()).columns != nullptr;) {
      const Column& times = (*rows.columns)[timeColumn_];
      std::size_t end = rows.begin + countResumed(times, rows.begin, rows.end);
      if (end == rows.begin) {
        const bool waits = times.integer(end) > sender_.dueUntil();
        if ((waits || sender_.room() == 0) && !(submit(feed) && sender_.waitUntilDue(times.integer(end), feed)))
          return false;
        // Rows that are late come one at a time, so that `countResumed` sees each of those after them.
        const std::size_t most = times.integer(end) < resumed_.start ? 1 : sender_.room();
        while (end < rows.end && end - rows.begin < most && times.integer(end) <= sender_.dueUntil()) ++end;
        sender_.addRows(*rows.columns, rows.begin, end, {});
      }
      for (std::size_t row = rows.begin; row < end; ++row)
        sent_.ties = std::exchange(sent_.start, times.integer(row)) == times.integer(row) ? sent_.ties + 1 : 1;
      sent_.rows += end - rows.begin;
      sorter_.take(end - rows.begin);
    }
    return true;
  }

  std::vector<std::string> names_;
  std::shared_ptr<InputFile> first_;
  std::size_t timeColumn_;
  std::uint64_t size_ = 0;
  std::uint64_t savedSize_ = 0;
  Interruption interruption_;
  RowSorter sorter_;
  RowSender sender_;
  /// What has gone down the plan, what is on its way, and what is still to be passed over.
  Progress passed_;
  Progress sent_;
  Progress resumed_;
};

}  // namespace

std::unique_ptr<Source> makeSortedSource(std::vector<std::string> names, std::shared_ptr<InputFile> first,
                                         const SourcePlan& plan, const SourceSettings& settings) {
  return std::make_unique<SortedSource>(std::move(names), std::move(first), plan, settings);
}

}  // namespace nostos
