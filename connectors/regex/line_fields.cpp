#include "connectors/regex/line_fields.h"

#include <fmt/format.h>

#include "connectors/kit/text_input.h"
#include "nostos/text.h"

namespace nostos {
namespace {

std::string misfitProblem(const LineFields& fields, std::string_view line) {
  return fmt::format("expected {}, found '{}'; onError='skip' passes over such lines", fields.expected, excerpt(line));
}

struct LineFieldsDecoder final : LineDecoder {
  void decodeLine(std::string_view line, Decoded& out) const override {
    thread_local std::vector<std::string_view> texts;
    texts.assign(fields.names.size(), {});
    if (!fields.split(line, texts)) return out.reject(line, misfitProblem(fields, line));
    Mismatch mismatch;
    for (std::size_t i = 0; i < fieldOfColumn.size(); ++i) {
      const std::string_view text = texts[fieldOfColumn[i]];
      if (!out.settings->used[i] || text.data() == nullptr || values.append(out, out.columns[i], text, mismatch))
        continue;
      if (!out.spoil(i, line, valueProblem(out.settings->schema[i].name, mismatch.expected, text, mismatch.hint)))
        return;
    }
    out.finishRow(line);
  }

  LineFields fields;
  std::vector<std::size_t> fieldOfColumn;
  ValueReader values;
};

}  // namespace

std::shared_ptr<const InputFormat> bindLineFields(LineFields fields, Options& options, const Schema& schema,
                                                  const ValueReader& values) {
  auto decoder = std::make_shared<LineFieldsDecoder>();
  for (const Field& column : schema) {
    const auto found =
        std::ranges::find_if(fields.names, [&](const std::string& name) { return sameName(name, column.name); });
    if (found == fields.names.end()) options.call().fail(unknownName("field", column.name, fields.names));
    decoder->fieldOfColumn.push_back(found - fields.names.begin());
  }
  decoder->fields = std::move(fields);
  decoder->values = values;
  return makeTextFormat([decoder](const DecodeSettings&) { return decoder; });
}

void surveyLineFields(const LineFields& fields, const Sample& sample, Survey& survey) {
  // A regular expression is slow, so it gets less of the sample than other formats do.
  constexpr std::size_t kBytesSurveyed = std::size_t{1} << 20;
  std::vector<std::size_t> columns;
  columns.reserve(fields.names.size());
  for (const std::string& name : fields.names) columns.push_back(survey.column(name));
  std::vector<std::string_view> texts;
  bool anyFits = false;
  forEachLine(textOf(sample), kBytesSurveyed, sample.isAll, [&](std::string_view line) {
    texts.assign(columns.size(), {});
    if (!fields.split(line, texts)) return true;
    anyFits = true;
    for (std::size_t i = 0; i < columns.size(); ++i) survey.seeText(columns[i], texts[i]);
    return true;
  });
  if (const std::vector<std::string_view> lines = firstLines(sample, 1); !anyFits && !lines.empty())
    throw DataError(fmt::format("{}:1: expected {}, found '{}' and none after it", sample.name, fields.expected,
                                excerpt(lines[0])));
}

}  // namespace nostos
