#include <absl/strings/ascii.h>

#include "connectors/builtin_connectors.h"
#include "connectors/csv/csv_input.h"
#include "connectors/csv/other_quote.h"
#include "connectors/kit/text_encoders.h"

namespace nostos {
namespace {

std::shared_ptr<const InputFormat> bindQuotedCsvInput(Options& options, const Schema& schema,
                                                      const ValueReader& values) {
  std::shared_ptr<const InputFormat> csv = bindCsvInput(options, schema, values);
  const std::string quote = options.text("quote", "\"");
  if (quote == "\"") return csv;
  if (quote.size() != 1 || !absl::ascii_ispunct(quote[0]) || quote == options.text("delimiter", ","))
    options.get("quote").fail("a quote is one punctuation mark, and not the delimiter");
  if (!options.isGiven("schema")) options.get("quote").fail("with another quote, declare a schema");
  return withQuote(quote[0], std::move(csv));
}

EncoderFactory bindCsvOutput(Options& options, const StreamInfo& stream, bool intervals) {
  const std::optional<bool> asNumbers = timesAsNumbersOption(options);
  const CsvStyle csv{delimiterOption(options).value_or(','), options.flag("header", true)};
  std::optional<bool> rawText;
  if (const Literal* flag = options.find("rawText")) rawText = flag->asBoolean();
  return [=](const TextStyle& given) {
    return makeCsvEncoder(stream,
                          {intervals, asNumbers.value_or(given.timesAsNumbers), rawText.value_or(given.rawText)}, csv);
  };
}

}  // namespace

FormatSpec csvFormat() {
  return {.name = "CSV",
          .help = "Delimited text, or columns that are aligned by spaces.",
          .sourceParameters =
              {{"delimiter", "character",
                "CSV: what parts the fields, or 'spaces' or 'aligned'. A comma, or with a header whichever yields the "
                "names."},
               {"header", "Boolean", "CSV: matches columns by the names in a header line, not by position."},
               {"readFirstLine", "Boolean", "CSV: false skips the first line."},
               {"decimalMark", "'.' or ','", "CSV: a point by default, and either where the delimiter is a semicolon."},
               {"comment", "character", "CSV: lines that begin with it are passed over."},
               {"unitRows", "integer", "CSV: the lines below the header that hold no values."},
               {"unnamed", "choice", "CSV: the 'first' or 'last' column has no name in the header, or 'none'."},
               {"quote", "character", "CSV: what encloses a field, if not a double quote."},
               {"trim", "Boolean", "CSV: text loses the spaces around it."}},
          .sinkParameters =
              {timeFormatParameter(),
               ParameterSpec{"delimiter", "character", "CSV: what parts the fields. A comma by default."}.locating(),
               ParameterSpec{"header", "Boolean", "CSV: false leaves out the line of names."}.locating(),
               {"rawText", "Boolean", "CSV: does not guard text that a spreadsheet would run as a formula."}},
          .survey = surveyCsv,
          .bindInput = bindQuotedCsvInput,
          .spoilsValues = true,
          .bindOutput = bindCsvOutput};
}

FormatSpec simpleCsvFormat() {
  FormatSpec spec = csvFormat();
  spec.name = "SimpleCSV";
  spec.help = "CSV in which the text `null` is null, except in a String.";
  return spec;
}

}  // namespace nostos
