#include "connectors/sources/bound_source.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "connectors/connectors.h"
#include "connectors/inference/inference.h"
#include "connectors/inference/kept_reading.h"
#include "connectors/sources/reader_source.h"
#include "connectors/sources/transcoder.h"
#include "connectors/text/text_input.h"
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
  plan.input = bindInput(*format, options, inference->columns);
  readSettings(options);
  // Samples can miss a row that is out of order, and a final result may not.
  if (samples && !samples->isAll && call.final && !plan.sorts && plan.input.source.startColumn &&
      maySortItself(options, *samples) && files->hasLateRows(plan)) {
    options.supply("sort", "true");
    plan.sorts = true;
  }
  plan.timeReading = timeReadingOf(options, plan.input.source);
  if (samples || isRecalled) reading = readingOf(options, *inference);
  addFileColumn(options);
  finishOptions(options, transport, *format);
}

void BoundSource::readSettings(Options& options) {
  for (const char* name : {"infer", "inference"}) options.find(name);
  const Literal* onError = options.find("onError");
  plan.skipsMalformed = onError != nullptr ? onError->asChoice({"fail", "skip"}) == 1 : !files && binding.isLive;
  plan.isLive = binding.isLive;
  plan.follows = binding.followsFiles;
  plan.validatesAll = options.choice("validate", {"used", "all"}) == 1;
  plan.idleTimeout = options.delay("idleTimeout");
  if (!files) return;
  plan.mayLackColumns = files->isMany() && !options.isGiven("schema");
  plan.sorts = options.flag("sort", false);
  if (plan.sorts && plan.follows) {
    options.get("sort").fail(options.isGiven("sort")
                                 ? "a file that is followed never ends, so it cannot be sorted; set lateness"
                                 : "the checkpoint sorts this file, which so cannot be followed");
  }
  if (plan.sorts && !plan.input.source.startColumn)
    options.get("sort").fail("'sort' needs a time column: set time='column'");
}

void BoundSource::addFileColumn(Options& options) {
  static const RE2 kMention(R"((?i)\b_file\b)", RE2::Latin1);
  if (!files) return;
  SourceDescription& source = plan.input.source;
  const auto isIt = [](const Field& field) { return sameName(field.name, "_file"); };
  const Place& place = options.call().place;
  const bool isAskedFor = options.flag("infer", false) && !infersAsReleased(options) && place.file &&
                          RE2::PartialMatch(place.file->text, kMention);
  if ((!files->isMany() && !isAskedFor) || std::ranges::any_of(source.schema, isIt)) return;
  source.schema.push_back({.name = "_file", .type = Type::String, .qualifiers = {source.name}, .isHidden = true});
  source.hasFileColumn = true;
}

std::unique_ptr<Source> BoundSource::open(const SourceSettings& settings) {
  SourcePlan opened = plan;
  // Whether a file is silent for a moment must not change a result.
  if (isLive()) {
    opened.clock = settings.clock;
  } else {
    opened.idleTimeout = 0;
  }
  return files ? files->open(opened, settings) : makeReaderSource(binding, opened, settings);
}

}  // namespace nostos
