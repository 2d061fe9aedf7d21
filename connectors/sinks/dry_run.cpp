#include "connectors/sinks/dry_run.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <array>
#include <map>

#include "connectors/files/file_sink.h"
#include "connectors/sinks/sink_operators.h"

namespace nostos {
namespace {

struct Previewed {
  std::string name;
  Stream stream;
  SinkPreview preview{};
  bool intervals = false;
};

struct LineEncoder final : Encoder {
  void appendMessage(const Batch& batch, std::size_t row, std::string& out) override {
    out += batch.column(0).text(row);
  }
};

/// Writes each line of a message after the name of its sink. A group's wait is counted in the rows' own time.
class DryRunSink final : public Sink {
 public:
  DryRunSink(std::vector<Previewed> ports, const SinkSettings& settings) : ports_(std::move(ports)) {
    std::vector<std::unique_ptr<Encoder>> lines;
    lines.push_back(std::make_unique<LineEncoder>());
    output_ = openFileSink("-", false, std::move(lines), settings.notify);
    for (const Previewed& port : ports_) {
      TextStyle style = settings.style;
      style.intervals = port.intervals;
      encoders_.push_back(port.preview.encoder ? port.preview.encoder(style)
                                               : makeJsonEncoder(port.stream.info, style));
      if (port.preview.hasHeader) show(encoders_.size() - 1, encoders_.back()->header());
    }
  }

  void write(const Input& input) override {
    for (const RowRun& run : input.runs) {
      for (std::size_t row = run.begin; row < run.end; ++row) take(run.port, input.batch(run.port), row);
    }
    showGroupsDueBefore(input.heartbeat);
    writeLines();
  }
  bool tryFlush() override { return output_->tryFlush(); }
  void flush() override { output_->flush(); }
  void close() override {
    showGroupsDueBefore(kInfinity);
    writeLines();
    output_->close();
  }
  void interrupt() override { output_->interrupt(); }
  std::string lane() const override { return output_->lane(); }

 private:
  using GroupKey = std::pair<std::size_t, std::string>;

  void take(std::size_t port, const Batch& batch, std::size_t row) {
    showGroupsDueBefore(batch.start(row));
    const SinkPreview& preview = ports_[port].preview;
    std::string message;
    encoders_[port]->appendMessage(batch, row, message);
    if (preview.groupWait == 0) return show(port, message);
    GroupKey key{port, {}};
    for (const std::size_t position : preview.groupBy) {
      const Column& column = batch.column(position);
      key.second += column.isNull(row)            ? ","
                    : column.type == Type::String ? fmt::format("{}:{},", column.text(row).size(), column.text(row))
                                                  : fmt::format("{},", column.integer(row));
    }
    if (!groups_.contains(key)) due_.emplace(shifted(batch.start(row), preview.groupWait), key);
    groups_[key].push_back(std::move(message));
  }

  void showGroupsDueBefore(Time time) {
    while (!due_.empty() && due_.begin()->first < time) {
      const GroupKey key = due_.extract(due_.begin()).mapped();
      const std::vector<std::string> messages = std::move(groups_.extract(key).mapped());
      show(key.first, encoders_[key.first]->join(std::vector<std::string_view>(messages.begin(), messages.end())));
    }
  }

  void show(std::size_t port, std::string_view message) {
    if (message.empty()) return;
    if (message.ends_with('\n')) message.remove_suffix(1);
    for (const std::string& line : std::vector<std::string>(absl::StrSplit(std::string(message), '\n'))) {
      lines_.column(0).appendText(fmt::format("{}: {}", ports_[port].name, line));
      lines_.appendInterval(0, kInfinity);
    }
  }

  void writeLines() {
    const std::array batches{lines_.take()};
    const std::array runs{RowRun{0, 0, static_cast<std::uint32_t>(batches[0].size())}};
    if (!batches[0].empty()) output_->write({.batches = batches, .runs = runs});
  }

  std::vector<Previewed> ports_;
  std::vector<std::unique_ptr<Encoder>> encoders_;
  std::unique_ptr<Sink> output_;
  BatchBuilder lines_{Schema{{"line", Type::String}}};
  std::map<GroupKey, std::vector<std::string>> groups_;
  std::multimap<Time, GroupKey> due_;
};

PlanNodePtr dryRunSink(const std::vector<Previewed>& ports) {
  PlanNode node;
  node.kind = "DRYRUN";
  node.place = ports[0].stream.node->place;
  bool intervals = false;
  for (const Previewed& port : ports) {
    node.inputs.push_back(port.stream);
    node.label += (node.label.empty() ? "" : ", ") + port.name;
    intervals = intervals || port.intervals;
  }
  node.identity = node.label;
  makeSink(node, intervals,
           [=](const SinkSettings& settings) { return std::make_unique<DryRunSink>(ports, settings); });
  return std::make_shared<const PlanNode>(std::move(node));
}

}  // namespace

SinkPreview previewOf(Options& options, const FormatSpec& format, EncoderFactory encoder) {
  SinkPreview preview;
  if (format.isText) preview.encoder = std::move(encoder);
  preview.hasHeader = options.isGiven("filename") || options.isGiven("file") || options.isGiven("port");
  if (!options.isGiven("groupWait")) return preview;
  preview.groupWait = options.delay("groupWait");
  const Literal* names = options.find("groupBy");
  for (const Literal& name : names != nullptr ? names->asList() : std::vector<Literal>())
    preview.groupBy.push_back(findColumn(options.call().input().schema, name));
  return preview;
}

std::vector<PlanNodePtr> dryRunSinks(const std::vector<PlanNodePtr>& sinks, const std::vector<Stream>& results,
                                     bool live) {
  std::vector<Previewed> all;
  for (const PlanNodePtr& sink : sinks) {
    for (const Stream& input : sink->inputs)
      all.push_back({sink->label, input, sink->sink->preview, sink->endHandling == EndHandling::Reads});
  }
  for (const Stream& result : results) all.push_back({result.name, result});
  if (!live && !all.empty()) return {dryRunSink(all)};
  std::vector<PlanNodePtr> apart;
  apart.reserve(all.size());
  for (const Previewed& each : all) apart.push_back(dryRunSink({each}));
  return apart;
}

}  // namespace nostos
