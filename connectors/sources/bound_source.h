// Everything that a source's call comes to, with what was inferred.
#pragma once

#include "connectors/file_reading/file_input.h"
#include "connectors/inference/doubtful_columns.h"

namespace nostos {

struct WarmUp;

struct BoundSource final : SourceDefinition {
  /// `given` is the format of a short form, or null.
  BoundSource(Options& options, const TransportSpec& transport, const FormatSpec* given);

  const std::string& name() const override { return plan.input.source.name; }
  bool isLive() const override { return binding.isLive; }
  bool decodesAll() const override { return (isLive() && plan.validatesAll) || warmUp; }
  bool canMarkBadValues() const override;
  std::unique_ptr<Source> open(const SourceSettings& settings) override;
  std::string lackOf(std::size_t column) const;

  SourceBinding binding;
  std::optional<FileInput> files;
  const FormatSpec* format;
  SourcePlan plan;
  std::optional<InferredReading> reading;
  std::vector<DoubtfulColumn> doubtfulColumns;
  /// For files that stand in for another source: the columns of that which they do not have.
  std::vector<std::size_t> lackedColumns;
  std::shared_ptr<WarmUp> warmUp;
  /// Its decoders tell each bad value apart, and no later step finds more.
  bool judgesEachValue = false;

 private:
  std::unique_ptr<Source> openCold(const SourceSettings& settings);
  void readSettings(Options& options);
  /// The columns beside those of the payload that the plan asks for.
  Schema addedColumns(Options& options) const;
};

}  // namespace nostos
