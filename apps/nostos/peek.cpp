#include "apps/nostos/peek.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "operators/catalogue/names.h"
#include "operators/io/formats/csv_inference.h"
#include "operators/io/formats/encoder.h"
#include "operators/io/input_limits.h"
#include "operators/io/options.h"
#include "operators/io/printable.h"
#include "operators/io/sources/input_file.h"
#include "operators/io/sources/transcoder.h"

namespace nostos {
namespace {

Literal literalOf(std::string_view text) { return {.text = Text(text, {})}; }
std::string inQuotes(std::string_view text) { return literalOf(text).toString(); }

/// Whether a script can spell the text, and a terminal show it.
bool isSpellable(const std::string& text) {
  const std::string escaped = inQuotes(text);
  return excerpt(escaped, escaped.size()) == escaped && text.find("${") == std::string::npos;
}

bool soundsLikeTime(const Field& field) {
  const std::string name = lowerCase(field.name);
  return name == "t" || name == "ts" || name.starts_with("ts_") || name.ends_with("_ts") || name.starts_with("time") ||
         name.starts_with("epoch") || name.ends_with("timestamp");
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
    const std::string_view text = sample_.text();
    const std::size_t first = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
    protocol_ = settings_.contains("proto")                             ? "Protobuf"
                : first != std::string_view::npos && text[first] == '{' ? "JSON"
                                                                        : "CSV";
  }

  std::string run() {
    if (protocol_ == "CSV") lookAtDelimitedText();
    if (protocol_ == "CSV" && !settings_.contains("header")) {
      withOptions([&](Options& options) {
        const ValueReader values{.times = TimeReader(options), .decimalComma = setting("delimiter") == ";"};
        source_.schema = CsvSample(sample_, setting("delimiter")[0], {}).schema(false, values);
      });
      declared_ = true;
    }
    Decoded rows = decode();
    if (!source_.startColumn && chooseTime(rows)) rows = decode();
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

  template <class Use>
  void withOptions(Use use) const {
    Call call{.catalogue = catalogue_, .kind = "ACCESS"};
    for (const auto& [name, value] : settings_) call.arguments.push_back({name, {}, literalOf(value)});
    if (declared_) {
      Literal& schema = call.arguments.emplace_back("schema", Place{}, Literal{Literal::Kind::List}).value;
      for (const Field& field : source_.schema) {
        schema.items.push_back(
            {.kind = Literal::Kind::List, .items = {literalOf(field.name), literalOf(typeName(field.type))}});
      }
    }
    Options options(call);
    use(options);
  }

  void lookAtDelimitedText() {
    withOptions([&](Options& options) {
      const CsvSample records(sample_, delimiterOption(options), setting("time"));
      settings_["delimiter"] = records.delimiter();
      if (records.seemsToHaveHeader({.times = TimeReader(options), .decimalComma = true})) settings_["header"] = "true";
    });
  }

  /// Reads the sample as the statement so far would.
  Decoded decode() {
    BoundInput input;
    const auto bind = protocol_ == "CSV" ? bindCsvInput : protocol_ == "JSON" ? bindJsonInput : bindProtobufInput;
    padded(sample_.bytes);
    withOptions([&](Options& options) {
      input = bind(options, [&] {
        Sample copy = sample_;
        padded(copy.bytes);
        return copy;
      });
    });
    source_ = input.source;
    decodeSettings_ = {source_.schema, ColumnSet(source_.schema.size(), true), source_.startColumn};
    const Opening opening = input.format->open(sample_.text(), true, decodeSettings_).value();
    if (!opening.decoder) throw DataError(fmt::format("{}:{}: {}", sample_.name, opening.lines + 1, opening.problem));
    Decoded rows(decodeSettings_);
    rows.lines = opening.lines + 1;
    opening.decoder->decode(sample_.text().substr(opening.bytes), sample_.bytes.size(), sample_.isAll, rows);
    return rows;
  }

  bool chooseTime(const Decoded& rows) {
    const Schema& schema = source_.schema;
    const auto first = [&](auto test) { return std::ranges::find_if(schema, test); };
    auto time = first([](const Field& field) { return field.type == Type::Timestamp && soundsLikeTime(field); });
    if (time == schema.end()) time = first([](const Field& field) { return field.type == Type::Timestamp; });
    if (time == schema.end())
      time = first([](const Field& field) { return isNumeric(field.type) && soundsLikeTime(field); });
    if (time == schema.end()) {
      notes_.emplace_back(
          "No column reads as a time, so this is a table. If one is, give --time, or --date-format for its spelling.");
      return false;
    }
    settings_["time"] = time->name;
    if (time->type != Type::Timestamp && rows.rows > 0) chooseUnit(rows.columns[time - schema.begin()]);
    return true;
  }

  /// The unit that puts the first time between 1973 and 2255.
  void chooseUnit(const Column& times) {
    const double count = times.type == Type::Double ? times.real(0) : static_cast<double>(times.integer(0));
    const char* unit = count >= 1e17                  ? "NANOSECONDS"
                       : count >= 1e14                ? "MICROSECONDS"
                       : count >= 1e11 || count < 1e8 ? "MILLISECONDS"
                                                      : "SECONDS";
    settings_["baseTimeUnit"] = unit;
    notes_.push_back(fmt::format("The times are numbers: check that they count {}.", unit));
  }

  std::string table(Decoded rows) const {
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
    std::string text =
        fmt::format("{} = {}filename={}", streamName(),
                    protocol_ == "CSV" ? "CSVFILESOURCE({" : "ACCESS({transport='File', protocol='" + protocol_ + "', ",
                    inQuotes(file_));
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

  const Catalogue catalogue_{};
  std::string file_;
  std::size_t rowsShown_;
  std::map<std::string, std::string> settings_;
  Sample sample_;
  std::string protocol_;
  SourceDescription source_;
  /// Whether the schema must be given to the source, which infers none without names.
  bool declared_ = false;
  DecodeSettings decodeSettings_;
  std::vector<std::string> notes_;
};

}  // namespace

std::string peek(const PeekOptions& options) { return Peek(options).run(); }

}  // namespace nostos
