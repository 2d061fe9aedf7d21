#include "connectors/file_reading/file_input.h"

#include <atomic>
#include <future>

#include "connectors/file_reading/file_sources.h"
#include "connectors/kit/input_limits.h"
#include "connectors/sources/inline_feed.h"
#include "runtime/scheduler.h"

namespace nostos {
namespace {

constexpr std::size_t kMostFilesSampled = 256;

/// Spread evenly over what the head leaves, the last one at the file's end.
std::vector<Buffer<char>> probesOf(const InputFile& file, std::uint64_t head, std::size_t count) {
  constexpr std::uint64_t kProbeBytes = std::uint64_t{16} << 10;
  std::vector<Buffer<char>> probes;
  for (std::uint64_t done = head, i = 1; i <= count; ++i) {
    const std::uint64_t end = i == count ? file.size() : head + (file.size() - head) / count * i;
    if (i < count && end < done + kProbeBytes) continue;
    file.readRange(std::max(done, end - std::min(end, kProbeBytes)), end, probes.emplace_back());
    done = end;
  }
  return probes;
}

/// Decodes chunks side by side, and stops soon after the first late row.
class OrderCheck final : public InlineFeed {
 public:
  explicit OrderCheck(const Source& source) : source_(source) {}

  Result submit(std::unique_ptr<Chunk> chunk, Wait /*wait*/) override {
    // So many that starting the threads costs nothing beside them.
    constexpr std::size_t kChunksForEachThread = 16;
    waiting_.push_back(std::move(chunk));
    if (waiting_.size() == kChunksForEachThread * threads_) end();
    return stopped() ? Result::Stopped : Result::Accepted;
  }
  void end() override {
    std::atomic<std::size_t> next = 0;
    const auto decode = [&] {
      for (std::size_t index = 0; (index = next++) < waiting_.size();) waiting_[index]->decode();
    };
    std::vector<std::future<void>> others;
    while (others.size() + 1 < threads_) others.push_back(std::async(std::launch::async, decode));
    decode();
    for (std::future<void>& other : others) other.get();
    for (const std::unique_ptr<Chunk>& chunk : std::exchange(waiting_, {})) chunk->emit(*this);
  }
  bool stopped() const override { return source_.counts().late > 0; }

 private:
  const Source& source_;
  std::size_t threads_ = std::min<std::size_t>(availableCores(), 8);
  std::vector<std::unique_ptr<Chunk>> waiting_;
};

}  // namespace

FileInput::FileInput(const SourceBinding& binding, const Call& call)
    : path_(binding.origin), follows_(binding.followsFiles) {
  if (path_ != "-" && FileList::isMany(path_)) list_.emplace(path_, call.mayRead);
}

std::vector<std::string> FileInput::names() const {
  if (list_ && list_->names().empty()) throw IoError("cannot open " + list_->pattern() + ": no file matches");
  return list_ ? list_->names() : std::vector{path_};
}

FileSamples FileInput::sample(const std::string& encoding) {
  std::vector<std::string> all = names();
  const auto isEmpty = [](const std::string& name) { return sizeOfFile(name) == 0; };
  if (list_ && !std::ranges::all_of(all, isEmpty)) std::erase_if(all, isEmpty);
  const std::size_t count = std::min(all.size(), kMostFilesSampled);
  FileSamples samples{.isAll = count == all.size(), .ends = !follows_};
  for (std::size_t i = 0; i < count; ++i) {
    auto file = sampledPipe_
                    ? sampledPipe_
                    : std::make_shared<InputFile>(all[count > 1 ? i * (all.size() - 1) / (count - 1) : 0], follows_);
    if (!list_ && file->size() == 0) sampledPipe_ = file;
    FileSample sample{file->sample(kSampleBytes / count, encoding)};
    if (!sample.head.isAll && file->size() > 0 && !file->isCompressed() && encoding.empty())
      sample.probes = probesOf(*file, sample.head.bytes.size(), std::max<std::size_t>(2, 64 / count));
    samples.isAll = samples.isAll && sample.head.isAll;
    samples.ends = samples.ends && (file->isRegular() || sample.head.isAll);
    samples.files.push_back(std::move(sample));
  }
  return samples;
}

bool FileInput::hasLateRows(SourcePlan plan) const {
  plan.skipsMalformed = true;
  plan.validatesAll = false;
  const std::unique_ptr<Source> source = FileInput(*this).open(plan, {});
  OrderCheck check(*source);
  source->read(check);
  return check.stopped();
}

void FileInput::addUses(std::vector<FileUse>& uses, const Place& place) const {
  if (!list_) return;
  for (const std::string& name : list_->names()) uses.push_back({FileUse::Kind::Read, name, "the input", place});
  if (!follows_) return;
  uses.push_back({FileUse::Kind::Read, list_->pattern(), "a file of the input", place,
                  [list = *list_](const std::string& path) { return list.matches(path); }});
}

std::unique_ptr<Source> FileInput::open(const SourcePlan& plan, const SourceSettings& settings) {
  if (list_ && follows_) return makeMergedSource(*list_, plan, settings);
  std::vector<std::string> all = names();
  if (list_ && !plan.sorts) return makeMergedSource(*list_, plan, settings);
  const std::shared_ptr<InputFile> file =
      sampledPipe_ ? std::move(sampledPipe_) : std::make_shared<InputFile>(all[0], follows_);
  if (plan.reloads) return makeReloadingSource(path_, plan, settings);
  if (plan.sorts) return makeSortedSource(std::move(all), file, plan, settings);
  const bool isPaced = settings.replayClock && plan.input.source.startColumn;
  if (file->size() > 0 && !follows_ && !isPaced && plan.encoding.empty() && !file->hasReadAhead() &&
      !file->isCompressed())
    return makeRangeSource(file, plan, settings);
  return makeSequentialSource(file, follows_, plan, settings);
}

}  // namespace nostos
