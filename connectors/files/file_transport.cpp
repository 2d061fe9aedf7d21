#include "connectors/builtin_connectors.h"
#include "connectors/files/file_sink.h"
#include "connectors/kit/descriptor.h"

namespace nostos {
namespace {

SourceBinding bindFileSource(Options& options) {
  const std::string path = options.get("filename").asString();
  const bool follows = options.flag("follow", false);
  if (follows && path == "-") options.get("follow").fail("standard input has no name to follow");
  return {.origin = path,
          .carries = SourceBinding::Carries::OneStream,
          .isLive = follows || isPipe(path),
          .namesFiles = true,
          .followsFiles = follows};
}

SinkOpener bindFileSink(Options& options) {
  const std::string path = options.get(options.find("file") != nullptr ? "file" : "filename").asString();
  Compression compression = compressionByName(path);
  if (const Literal* given = options.find("compression"))
    compression = static_cast<Compression>(given->asChoice({"none", "gzip", "zstd"}));
  return [=, append = options.flag("append", false)](std::unique_ptr<Encoder> encoder, const Notify& notify) {
    std::vector<std::unique_ptr<Encoder>> encoders;
    encoders.push_back(std::move(encoder));
    return openFileSink(path, append, std::move(encoders), notify, compression);
  };
}

}  // namespace

TransportSpec fileTransport() {
  using Role = ParameterSpec::Role;
  return {
      .name = "File",
      .help = "Files, folders, patterns and pipes, also with gzip or zstd.",
      .sourceParameters = {ParameterSpec::of(
                               Role::FileRead, "filename",
                               "File: a file, a folder, a pattern such as 'logs/*.csv', or - for standard input.")
                               .locating(),
                           {"follow", "Boolean", "File: waits for more lines and files at the end, across rotation."},
                           {"reload", "Boolean", "File: a table follows the edits of its file."}},
      .bindSource = bindFileSource,
      .sinkParameters = {ParameterSpec::of(Role::FileWritten, "filename",
                                           "File: the file to write, or - for standard output.")
                             .locating(),
                         {"append", "Boolean", "File: adds to the file instead of replacing it."},
                         ParameterSpec{"compression", "choice",
                                       "File: 'none', 'gzip' or 'zstd'. By default as its name says."}
                             .locating()},
      .bindSink = bindFileSink};
}

}  // namespace nostos
