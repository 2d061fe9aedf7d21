#include "apps/nostos/peek.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "connectors/files/input_file.h"
#include "connectors/inference/inference.h"
#include "connectors/input_limits.h"
#include "connectors/sources/transcoder.h"
#include "connectors/text/encoder.h"
#include "operators/text/printable.h"

namespace nostos {
namespace {

Literal literalOf(std::string_view text) { return {.text = Text(text, {})}; }
std::string inQuotes(std::string_view text) { return literalOf(text).toString(); }

/// Whether a script can spell the text, and a terminal show it.
bool isSpellable(const std::string& text) {
  const std::string escaped = inQuotes(text);
  return excerpt(escaped, escaped.size()) == escaped;
}

class Peek {
 public:
  explicit Peek(const PeekOptions& options)
      : file_(options.file), rowsShown_(options.rows), settings_(options.settings) {
    std::erase_if(settings_, [](const auto& setting) { return setting.second.empty(); });
    if (setting("delimiter") == "\\t") settings_["delimiter"] = "\t";
    if (settings_.contains("encoding") && !Transcoder::knows(setting("encoding"))) {
      throw UsageError(fmt::format("unknown encoding '{}'", excerpt(setting("encoding"))));
    }
    sample_ = InputFile(file_).sample(kSampleBytes, setting("encoding"));
  }

  std::string run() {
    const Catalogue catalogue;
    Call call{.catalogue = catalogue, .kind = "ACCESS"};
    for (const auto& [name, value] : settings_) call.arguments.push_back({name, {}, literalOf(value)});
    Options options(call);
    format_ = inferFormat(options, sample_);
    inferSettings(options, format_, sample_);
    for (const char* name : {"delimiter", "header", "baseTimeUnit"}) {
      if (options.find(name) != nullptr) settings_[name] = options.text(name);
    }
    SampleRows rows = readSample(options, format_, sample_);
    source_ = rows.source;
    if (!source_.startColumn) {
      notes_.emplace_back(
          "No column reads as a time, so this is a table. If one is, give --time, or --date-format for its spelling.");
    } else if (settings_.contains("baseTimeUnit")) {
      notes_.push_back(fmt::format("The times are numbers: check that they count {}.", setting("baseTimeUnit")));
    }
    for (const MalformedRecord& record : rows.malformed)
      notes_.push_back(fmt::format("{}:{}: {}", sample_.name, record.position, record.reason));
    std::string comments = table(std::move(rows));
    const std::string source = statement();
    for (const std::string& note : notes_) comments += "\n" + excerpt(note, 1000);
    // Neither a value nor a name may end the comment, or be taken for a defined name.
    comments = absl::StrReplaceAll(std::string(absl::StripTrailingAsciiWhitespace(comments)),
                                   {{"\n", "\n/// "}, {"${", "$ {"}});
    return fmt::format("/// {}\n{}", comments, source);
  }

 private:
  std::string setting(const std::string& name) const { return settings_.contains(name) ? settings_.at(name) : ""; }

  std::string table(SampleRows rows) const {
    Batch batch;
    for (Column& column : rows.columns) batch.columns.push_back(share(std::move(column)));
    const std::unique_ptr<Encoder> encoder = makeTableEncoder(source_.ports()[0], {});
    std::string lines;
    // The first pass widens the columns.
    for (int pass = 0; pass < 2; ++pass) {
      lines = encoder->header();
      for (std::size_t row = 0; row < std::min(rows.rows, rowsShown_); ++row) encoder->appendRecord(batch, row, lines);
    }
    return lines;
  }

  std::string streamName() const {
    std::string name = std::filesystem::path(file_).stem();
    std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
    return name.empty() || !absl::ascii_isalpha(name[0]) ? "input" : name;
  }

  std::string statement() {
    constexpr std::array kOpenings{"CSVFILESOURCE({", "ACCESS({transport='File', protocol='JSON', ",
                                   "ACCESS({transport='File', protocol='Protobuf', "};
    std::string text =
        fmt::format("{} = {}filename={}", streamName(), kOpenings[static_cast<std::size_t>(format_)], inQuotes(file_));
    for (const auto& [name, value] : settings_) {
      if (name != "time") text += fmt::format(", {}={}", name, name == "header" ? value : inQuotes(value));
    }
    std::vector<std::string> columns;
    for (std::size_t i = 0; i < source_.schema.size(); ++i) {
      const Field& field = source_.schema[i];
      if (isSpellable(field.name)) {
        columns.push_back(fmt::format("[{}, '{}']", inQuotes(field.name),
                                      i == source_.startColumn ? "StartTimestamp" : typeName(field.type)));
      } else {
        notes_.push_back(fmt::format("The column '{}' is left out, as a script cannot spell its name.", field.name));
      }
    }
    return fmt::format("{},\n  schema=[{}]}})\n", text, fmt::join(columns, ",\n          "));
  }

  std::string file_;
  std::size_t rowsShown_;
  std::map<std::string, std::string> settings_;
  Sample sample_;
  Format format_ = Format::Csv;
  SourceDescription source_;
  std::vector<std::string> notes_;
};

}  // namespace

std::string peek(const PeekOptions& options) { return Peek(options).run(); }

}  // namespace nostos
