#include "connectors/sources/row_sender.h"

namespace nostos {
namespace {

struct DecodedChunk final : Chunk {
  DecodedChunk(RecordSource& owner, Decoded decoded) : source(owner), rows(std::move(decoded)) {}

  void emit(Output& output) override {
    passed();
    source.deliverSettled(rows, file, output);
  }

  RecordSource& source;
  Decoded rows;
  std::string file;
  std::function<void()> passed;
};

Decoded emptyRowsOf(const RecordSource& source) {
  Decoded rows(source.decodeSettings());
  if (source.plan().input.source.hasFileColumn) rows.columns.emplace_back(Type::String);
  return rows;
}

}  // namespace

RowSender::RowSender(RecordSource& source, const SourceSettings& settings, const Interruption& interruption)
    : source_(source), rows_(emptyRowsOf(source)) {
  if (!settings.replayClock || !source.plan().input.source.startColumn || source.plan().follows) return;
  pacer_.emplace(settings.replayClock, source, interruption);
  due_ = kBeginning;
}

void RowSender::addRows(const std::vector<Column>& from, std::size_t begin, std::size_t end, std::string_view file) {
  textBytes_ = 0;
  for (std::size_t i = 0; i < rows_.columns.size(); ++i) {
    if (!source_.neededColumns()[i]) continue;
    if (i < from.size()) rows_.columns[i].appendRange(from[i], begin, end);
    for (std::size_t row = begin; i == from.size() && row < end; ++row) rows_.columns[i].appendText(file);
    textBytes_ += rows_.columns[i].chars.size();
  }
  rows_.rows += end - begin;
}

void RowSender::addMalformed(MalformedRecord record, const std::string& file, bool namesFile) {
  if (rows_.malformed.empty()) file_ = file;
  if (namesFile && source_.plan().skipsMalformed && !record.reason.empty()) record.reason += " (in " + file + ")";
  record.rowsBefore = rows_.rows;
  rows_.malformed.push_back(std::move(record));
}

std::size_t RowSender::room() const {
  constexpr std::size_t kRows = 8192;
  constexpr std::size_t kTextBytes = std::size_t{1} << 20;
  if (rows_.stopped() || textBytes_ >= kTextBytes) return 0;
  return kRows - std::min(kRows, rows_.rows + rows_.malformed.size());
}

bool RowSender::submit(Feed& feed, std::function<void()> passed) {
  auto chunk = std::make_unique<DecodedChunk>(source_, std::exchange(rows_, emptyRowsOf(source_)));
  chunk->file = file_;
  chunk->passed = std::move(passed);
  textBytes_ = 0;
  const bool isLast = chunk->rows.stopped();
  return feed.submit(std::move(chunk), Feed::Wait::ForTurn) == Feed::Result::Accepted && !isLast;
}

bool RowSender::waitUntilDue(Time start, Feed& feed) {
  if (start <= due_) return true;
  const std::optional<Time> reached = pacer_->reach(start, feed);
  due_ = reached.value_or(due_);
  return reached.has_value();
}

}  // namespace nostos
