// Where a plan's results go when it has no sink for them.
#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "connectors/files/file_sink.h"
#include "connectors/kit/text_encoders.h"
#include "connectors/sinks/parallel_encoder.h"
#include "connectors/sinks/sink_operators.h"

namespace nostos {
namespace {

struct ResultStyle {
  ResultFormat format;
  TextStyle text;
  /// Rows stand among those of other results.
  bool named;

  std::unique_ptr<Encoder> encoderFor(const StreamInfo& stream, const std::string& name) const {
    if (format == ResultFormat::Csv) return makeCsvEncoder(stream, text);
    return (format == ResultFormat::Table ? makeTableEncoder : makeJsonEncoder)(stream, text, named ? name : "");
  }
};

void makeFolderFor(const std::filesystem::path& path) {
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (error) throw IoError(fmt::format("cannot make {}: {}", path.parent_path().string(), error.message()));
}

PlanNode resultSink(const std::vector<Stream>& results, const std::string& path, const ResultStyle& style) {
  std::vector<std::string> names;
  std::vector<StreamInfo> streams;
  for (const Stream& result : results) {
    names.push_back(result.name);
    streams.push_back(result.info);
  }
  PlanNode node;
  node.kind = "RESULT";
  node.detail = path == "-" ? "standard output" : path;
  node.label = node.identity = fmt::format("{}", fmt::join(names, ", "));
  node.place = results[0].node->place;
  node.inputs = results;
  if (path == "-" && results.size() == 1) node.form = style.named ? "among others" : "alone";
  if (path != "-") {
    node.endpoint = std::filesystem::absolute(path).lexically_normal();
    node.files = {{FileUse::Kind::Written, path, "the result " + node.label}};
  }
  makeSink(node, style.text.intervals, [=](const SinkSettings& settings) {
    std::vector<std::unique_ptr<Encoder>> encoders;
    encoders.reserve(names.size());
    for (std::size_t i = 0; i < names.size(); ++i)
      encoders.push_back(
          encoderOnAllThreads(std::bind_front(&ResultStyle::encoderFor, style, streams[i], names[i]), settings));
    makeFolderFor(path);
    return openFileSink(path, false, std::move(encoders), settings.notify);
  });
  return node;
}

}  // namespace

std::vector<PlanNode> resultSinks(const std::vector<Stream>& results, const std::string& directory, ResultFormat format,
                                  const TextStyle& style, bool live) {
  if (!directory.empty() && format == ResultFormat::Table)
    throw UsageError("files are written as csv or jsonl, not as a table");
  const ResultStyle resultStyle{format, style, directory.empty() && results.size() > 1};
  if (resultStyle.named && format == ResultFormat::Csv) {
    throw UsageError(
        "one CSV output cannot hold several results; use --output NAME, --output-dir DIR or --format jsonl");
  }
  if (resultStyle.named && !live) return {resultSink(results, "-", resultStyle)};
  std::vector<PlanNode> sinks;
  std::set<std::string> paths;
  for (const Stream& result : results) {
    std::string path = "-";
    if (!directory.empty()) {
      path = std::filesystem::path(directory) / (result.name + (format == ResultFormat::Csv ? ".csv" : ".jsonl"));
      if (!paths.insert(path).second) throw UsageError(fmt::format("two results would be written to {}", path));
    }
    sinks.push_back(resultSink({result}, path, resultStyle));
  }
  return sinks;
}

}  // namespace nostos
