// Each transport reads its own options, and says how to open a source on them.
#pragma once

#include <functional>

#include "connectors/sources/record_source.h"

namespace nostos {

class InputFile;

struct SourceTransport {
  bool isLive = true;
  bool isNetwork = true;
  /// It delivers records one by one, and not a stream of bytes that a header could begin.
  bool carriesMessages = false;
  /// Unset if the input cannot be seen before the run.
  std::function<Sample(const std::string& encoding)> sample{};
  std::function<std::unique_ptr<Source>(const SourcePlan&, const SourceSettings&)> open{};
};

SourceTransport bindFileSource(Options& options);
SourceTransport bindTcpServerSource(Options& options);
SourceTransport bindTcpClientSource(Options& options);
SourceTransport bindMqttSource(Options& options);
SourceTransport bindKafkaSource(Options& options);

/// Reads a regular file in ranges, each on the worker that decodes it.
std::unique_ptr<Source> makeRangeSource(std::shared_ptr<InputFile> file, const SourcePlan& plan,
                                        const SourceSettings& settings, std::size_t rangeBytes = std::size_t{1} << 20);

}  // namespace nostos
