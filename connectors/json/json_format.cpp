#include "connectors/json/json_format.h"

#include <re2/re2.h>

#include "connectors/builtin_connectors.h"
#include "connectors/kit/text_encoders.h"

namespace nostos {
namespace {

bool isJson(Options& /*options*/, const std::function<const Sample&()>& sample) {
  // Objects below a comment count too, so that the message speaks of JSON.
  static const RE2 kJson(R"(^(\xEF\xBB\xBF)?([^\n,]*\n){0,3}[\s\[]*\{\s*["}])", RE2::Latin1);
  return RE2::PartialMatch({sample().text().data(), sample().text().size()}, kJson);
}

EncoderFactory bindJsonOutput(Options& options, const StreamInfo& stream, bool intervals) {
  if (options.isGiven("template") || options.flag("nested", false)) {
    if (intervals) options.get("intervals").fail("here TIMESTAMPTOPAYLOAD makes columns of the interval");
    return bindShapedJson(options, stream, timesAsNumbersOption(options));
  }
  return [=, asNumbers = timesAsNumbersOption(options)](const TextStyle& given) {
    return makeJsonEncoder(stream, {intervals, asNumbers.value_or(given.timesAsNumbers)});
  };
}

}  // namespace

FormatSpec jsonFormat() {
  return {.name = "JSON",
          .help = "One object a line or message, or a file that is one array of objects.",
          .sourceParameters = {{"unnest", "name", "JSON: an array, each element of which gives a row."},
                               {"quotedNumbers", "Boolean", "JSON: false infers text for numbers in quotes."}},
          .sinkParameters = {timeFormatParameter(),
                             {"nested", "Boolean", "JSON: dotted names give nested objects."},
                             {"template", "text",
                              "JSON: the text of each message, in which `{{column}}` stands for a value."}},
          .recognizes = isJson,
          .survey = surveyJson,
          .bindInput = bindJsonInput,
          .spoilsValues = true,
          .bindOutput = bindJsonOutput};
}

}  // namespace nostos
