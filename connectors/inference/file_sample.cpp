#include "connectors/inference/file_sample.h"

#include "connectors/sources/bound_input.h"

namespace nostos {

std::vector<Stretch> readStretches(const FileSamples& samples, const FormatSpec& format, Options& options,
                                   const Schema& schema, const ColumnSet& used) {
  ValueReader values = ValueReader::of(options);
  values.times = {};
  const std::shared_ptr<const InputFormat> input = bindDecoding(format, options, schema, values);
  const DecodeSettings settings{.schema = schema,
                                .used = used,
                                .stopsAtMalformed = false,
                                .describesMalformed = false,
                                .mayLackColumns = samples.files.size() > 1};
  std::vector<Stretch> stretches;
  for (std::size_t file = 0; file < samples.files.size(); ++file) {
    const auto& [head, probes] = samples.files[file];
    const std::optional<Opening> opening = input->open(head.text(), true, settings);
    if (!opening || !opening->decoder) continue;
    const auto add = [&](std::string_view bytes, bool last) {
      Decoded decoded(settings);
      opening->decoder->decode(bytes, bytes.size(), last, decoded);
      stretches.push_back({file, std::move(decoded.columns), decoded.rows});
    };
    add(head.text().substr(opening->bytes), head.isAll);
    for (const Buffer<char>& probe : probes) {
      const std::string_view bytes(probe.data(), probe.size());
      if (const std::size_t first = opening->decoder->guessBoundary(bytes); first < bytes.size())
        add(bytes.substr(first), &probe == &probes.back());
    }
  }
  return stretches;
}

}  // namespace nostos
