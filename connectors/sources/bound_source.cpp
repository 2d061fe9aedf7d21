#include "connectors/sources/bound_source.h"

#include <fmt/format.h>

#include "connectors/connectors.h"
#include "connectors/inference/inference.h"
#include "connectors/inference/kept_reading.h"
#include "connectors/kit/text_input.h"
#include "connectors/sources/reader_source.h"
#include "connectors/sources/transcoder.h"
#include "connectors/sources/warm_up.h"
#include "nostos/text.h"

namespace nostos {
namespace {

std::string encodingOption(Options& options) {
  std::string encoding = options.text("encoding", "UTF-8");
  if (sameName(encoding, "UTF-8") || sameName(encoding, "UTF8")) return {};
  if (!Transcoder::knows(encoding)) {
    options.get("encoding")
        .fail(fmt::format("unknown encoding '{}'; expected one such as 'windows-1252' or 'UTF-16'", encoding));
  }
  return encoding;
}

SourceBinding bindingOf(Options& options, const TransportSpec& transport) {
  if (!transport.bindSource) options.get("transport").fail("this transport can only send");
  SourceBinding binding = transport.bindSource(options);
  const bool skipsLines = options.isGiven("skip") || (options.isGiven("header") && options.flag("header", false)) ||
                          (options.isGiven("readFirstLine") && !options.flag("readFirstLine", true));
  if (skipsLines && binding.carries == SourceBinding::Carries::Messages && !binding.namesFiles)
    options.call().fail("messages have no header line; declare a schema, whose columns go by position");
  return binding;
}

}  // namespace

BoundSource::BoundSource(Options& options, const TransportSpec& transport, const FormatSpec* given)
    : binding(bindingOf(options, transport)), format(given) {
  const Call& call = options.call();
  if (binding.namesFiles) files.emplace(binding, call);
  if (format == nullptr && (!options.flag("infer", false) || options.find("protocol") != nullptr))
    format = &formatOption(options);
  if (format != nullptr && !format->bindInput) options.get("protocol").fail("this format can only be written");
  const bool isStream = files || binding.carries != SourceBinding::Carries::Messages;
  if (isStream && (format == nullptr || format->isText)) plan.encoding = encodingOption(options);

  std::optional<FileSamples> samples;
  const Sampler sample = [&]() -> const FileSamples& {
    if (!files) call.fail("declare a schema: only a file's columns can be inferred");
    if (!samples) samples = files->sample(plan.encoding);
    return *samples;
  };
  std::optional<Inference> inference = recallReading(options);
  const bool isRecalled = inference.has_value();
  if (!isRecalled) {
    if (call.resumedFormat == 1 && files && !files->isMany()) options.supply("inference", "1");
    inference = infer(options, format, sample);
  }
  format = inference->format;
  doubtfulColumns = std::move(inference->doubts);
  plan.input = bindInput(*format, options, inference->columns, addedColumns(options));
  readClock(options, binding.isLive, plan.input.source);
  readSettings(options);
  // Samples can miss a row that is out of order, and a final result may not.
  if (samples && !samples->isAll && call.final && !plan.sorts && plan.input.source.startColumn &&
      maySortItself(options, *samples) && files->hasLateRows(plan)) {
    options.supply("sort", "true");
    plan.sorts = true;
  }
  plan.timeReading = timeReadingOf(options, plan.input.source);
  if (samples || isRecalled) reading = readingOf(options, *inference);
  finishOptions(options, transport, *format);
}

void BoundSource::readSettings(Options& options) {
  for (const char* name : {"infer", "inference"}) options.find(name);
  const Literal* onError = options.find("onError");
  plan.skipsMalformed = onError != nullptr ? onError->asChoice({"fail", "skip"}) == 1 : !files && binding.isLive;
  plan.isLive = binding.isLive;
  plan.isText = format->isText;
  plan.follows = binding.followsFiles;
  plan.validatesAll = options.choice("validate", {"used", "all"}) == 1;
  judgesEachValue = format->spoilsValues && !options.isGiven("year");
  plan.idleTimeout = options.delay("idleTimeout");
  if (!files) return;
  plan.mayLackColumns = files->isMany() && !options.isGiven("schema");
  plan.reloads = options.flag("reload", false);
  if (plan.reloads && plan.input.source.startColumn)
    options.get("reload").fail("only a table can be reloaded, and these rows have a time; use CREATE TABLE or time=''");
  if (plan.reloads && (binding.isLive || files->isMany()))
    options.get("reload").fail("'reload' needs one regular file, and no 'follow'");
  plan.sorts = options.flag("sort", false);
  if (plan.sorts && plan.follows) {
    options.get("sort").fail(options.isGiven("sort")
                                 ? "a file that is followed never ends, so it cannot be sorted; set lateness"
                                 : "the checkpoint sorts this file, which so cannot be followed");
  }
  if (plan.sorts && !plan.input.source.startColumn)
    options.get("sort").fail("'sort' needs a time column: set time='column'");
}

Schema BoundSource::addedColumns(Options& options) const {
  const Call& call = options.call();
  Schema offered = binding.metadata;
  const bool namesFile = files && (files->isMany() || (options.flag("infer", false) && !infersAsReleased(options)));
  if (namesFile) offered.push_back({"_file", Type::String});
  if (binding.isLive && !(files && options.flag("sort", false))) offered.push_back({"_arrival", Type::Timestamp});
  std::vector<std::string> asked = options.texts("time");
  if (files && files->isMany()) asked.emplace_back("_file");
  if (const Literal* listed = options.find("metadata")) {
    for (const Literal& name : listed->asList()) asked.push_back(offered[findColumn(offered, name)].name);
  }
  std::erase_if(offered, [&](const Field& field) {
    const auto isIt = [&](const std::string& name) { return sameName(name, field.name); };
    return std::ranges::none_of(asked, isIt) && !(call.isMentioned && call.isMentioned(field.name));
  });
  return offered;
}

bool BoundSource::canMarkBadValues() const {
  const bool isReadAhead = plan.sorts || (files && files->isMany()) || warmUp;
  return judgesEachValue && plan.input.source.startColumn && !plan.validatesAll && !isReadAhead;
}

std::string BoundSource::lackOf(std::size_t column) const {
  return fmt::format("{}:1: the header has no column '{}'", binding.origin, plan.input.source.schema[column].name);
}

std::unique_ptr<Source> BoundSource::open(const SourceSettings& settings) {
  for (const std::size_t column : lackedColumns) {
    if (settings.used[0][column]) throw DataError(lackOf(column) + ", which the plan reads");
  }
  return warmUp ? warmed(openCold(settings), warmUp, settings) : openCold(settings);
}

std::unique_ptr<Source> BoundSource::openCold(const SourceSettings& settings) {
  SourcePlan opened = plan;
  // Whether a file is silent for a moment must not change a result.
  if (isLive()) {
    opened.clock = settings.clock;
  } else {
    opened.idleTimeout = 0;
  }
  if (!files) return makeReaderSource(binding, opened, settings);
  SourceSettings paced = settings;
  if (plan.input.source.followsClock()) paced.replayClock = nullptr;
  return files->open(opened, paced);
}

}  // namespace nostos
