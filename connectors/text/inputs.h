// Each format reads its own options, and infers a schema if the plan has none.
#pragma once

#include <functional>

#include "connectors/text/input_format.h"
#include "connectors/text/value_reader.h"

namespace nostos {

/// The start of an input, as UTF-8.
struct Sample {
  std::string name;
  /// Padded.
  Buffer<char> bytes{};
  bool isAll = false;

  std::string_view text() const { return {bytes.data(), bytes.size()}; }
};

/// Throws PlanError if the transport cannot be read ahead.
using Sampler = std::function<Sample()>;

struct BoundInput {
  SourceDescription source;
  std::shared_ptr<const InputFormat> format;
  TimeReader times;
};

BoundInput bindCsvInput(Options& options, const Sampler& sample);
BoundInput bindJsonInput(Options& options, const Sampler& sample);
BoundInput bindProtobufInput(Options& options, const Sampler& sample);

/// Nothing if the option is absent.
std::optional<char> delimiterOption(Options& options);
/// The members of the sample's objects, nested ones by dotted name.
Schema inferJsonSchema(const Sample& sample, const ValueReader& values);

}  // namespace nostos
