#include "nostos/peek.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "connectors/connectors.h"
#include "connectors/file_reading/input_file.h"
#include "connectors/inference/inference.h"
#include "connectors/kit/input_limits.h"
#include "connectors/kit/text_encoders.h"
#include "connectors/sources/bound_source.h"
#include "connectors/sources/transcoder.h"
#include "nostos/text.h"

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
  }

  std::string run() {
    const Catalogue catalogue = Catalogue::builtin();
    Call call{.catalogue = catalogue,
              .kind = "ACCESS",
              .arguments = {{"filename", {}, literalOf(file_)}, {"infer", {}, literalOf("true")}}};
    for (const auto& [name, value] : settings_) call.arguments.push_back({name, {}, literalOf(value)});
    Options options(call);
    BoundSource bound(options, *catalogue.transports().at("file"), nullptr);
    source_ = bound.plan.input.source;
    source_.schema.resize(source_.decodedColumns());
    format_ = bound.format->name;
    for (const auto& [name, value] : settings_) written_[name] = inQuotes(value);
    for (const Argument& guess : options.supplied())
      written_[guess.name] = guess.value.text.str() == "true" ? "true" : guess.value.toString();
    if (!source_.dateColumn) written_.erase("time");

    if (!source_.startColumn) {
      notes_.emplace_back(
          "No column reads as a time, so this is a table. If one is, give --time, or --date-format for its spelling.");
      for (const DoubtfulColumn& doubt : bound.doubtfulColumns) notes_.push_back(doubt.explanation);
    } else if (written_.contains("baseTimeUnit")) {
      notes_.push_back(fmt::format("The times are numbers: check that they count {}.", options.text("baseTimeUnit")));
    }
    std::string comments = table(readHead(bound, options));
    const std::string source = statement();
    for (const std::string& note : notes_) comments += "\n" + excerpt(note, 1000);
    // Neither a value nor a name may end the comment, or be taken for a defined name.
    comments = absl::StrReplaceAll(std::string(absl::StripTrailingAsciiWhitespace(comments)),
                                   {{"\n", "\n/// "}, {"${", "$ {"}});
    return fmt::format("/// {}\n{}", comments, source);
  }

 private:
  std::string setting(const std::string& name) const { return settings_.contains(name) ? settings_.at(name) : ""; }

  Decoded readHead(BoundSource& bound, Options& options) {
    const Sample head = std::move(bound.files->sample(bound.plan.encoding).files[0].head);
    decoding_ = {.schema = source_.schema,
                 .used = ColumnSet(source_.schema.size(), true),
                 .startColumn = source_.startColumn,
                 .mayLackColumns = bound.plan.mayLackColumns};
    const Opening opening = bound.plan.input.format->open(head.text(), true, decoding_).value();
    if (!opening.decoder) throw DataError(fmt::format("{}:{}: {}", head.name, opening.lines + 1, opening.problem));
    Decoded rows(decoding_);
    opening.decoder->decode(head.text().substr(opening.bytes), head.bytes.size(), head.isAll, rows);
    for (const MalformedRecord& record : rows.malformed)
      notes_.push_back(fmt::format("{}:{}: {}", head.name, opening.lines + record.position + 1, record.reason));
    // A declared schema has no markers of its own.
    if (rows.nullMarkers > 0) {
      Literal markers{.kind = Literal::Kind::List};
      for (const std::string& marker : ValueReader::of(options).nullMarkers) markers.items.push_back(literalOf(marker));
      written_["nullValues"] = markers.toString();
    }
    return rows;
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
    const std::string opening =
        format_ == "CSV" ? "CSVFILESOURCE({" : fmt::format("ACCESS({{transport='File', protocol='{}', ", format_);
    std::string text = fmt::format("{} = {}filename={}", streamName(), opening, inQuotes(file_));
    for (const auto& [name, value] : written_) text += fmt::format(", {}={}", name, value);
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
  /// The settings of the statement, as a script spells them.
  std::map<std::string, std::string> written_;
  std::string format_;
  DecodeSettings decoding_;
  SourceDescription source_;
  std::vector<std::string> notes_;
};

}  // namespace

std::string peek(const PeekOptions& options) { return Peek(options).run(); }

}  // namespace nostos
