#include "connectors/sources/bound_input.h"

#include "connectors/kit/text_input.h"
#include "connectors/sources/joined_time.h"

namespace nostos {
namespace {

struct SkippingInput final : InputFormat {
  std::optional<Opening> open(std::string_view head, bool last, const DecodeSettings& settings) const override {
    const std::size_t length = skippedLength(withoutHalfLineBreak(head, last), lines);
    if (length == std::string_view::npos && !last) return std::nullopt;
    const std::size_t skipped = std::min(length, head.size());
    std::optional<Opening> opening = inner->open(head.substr(skipped), last, settings);
    if (!opening) return opening;
    opening->bytes += skipped;
    opening->lines += lines;
    return opening;
  }

  std::shared_ptr<const InputFormat> inner;
  std::uint64_t lines = 0;
};

}  // namespace

std::size_t skippedLength(std::string_view text, std::uint64_t lines) {
  std::size_t at = 0;
  for (; lines > 0; --lines) {
    at = findLineBreak(text, at);
    if (at == text.size()) return std::string_view::npos;
    at += lineBreakAt(text, at);
  }
  return at;
}

std::uint64_t skipOption(Options& options, const FormatSpec& format) {
  return format.isText ? options.integer("skip", 0, 0, 1'000'000) : 0;
}

std::shared_ptr<const InputFormat> bindDecoding(const FormatSpec& format, Options& options, const Schema& schema,
                                                const ValueReader& values) {
  auto skipping = std::make_shared<SkippingInput>();
  skipping->inner = format.bindInput(options, schema, values);
  skipping->lines = skipOption(options, format);
  return skipping->lines > 0 ? skipping : skipping->inner;
}

BoundInput bindInput(const FormatSpec& format, Options& options, const Schema& inferred, const Schema& added) {
  const ValueReader values = ValueReader::of(options);
  BoundInput input{describeSource(options, inferred, added), nullptr, values.times};
  Schema decoded = input.source.schema;
  decoded.resize(input.source.decodedColumns());
  input.format = bindDecoding(format, options, decoded, values);
  if (const std::optional<std::size_t> date = input.source.dateColumn)
    input.format = withJoinedTime(input.format, *date, *input.source.startColumn, values.times);
  return input;
}

}  // namespace nostos
