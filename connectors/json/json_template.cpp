// JSON of another shape than the row: a template with holes, or objects that nest by dotted names.
//
// Where rows are grouped, each is written with marks around the parts that repeat, and `join` takes those parts from
// all rows and the rest from the first:
//
//   {"hot": [{{#rows}}{{machine}}{{/rows}}]}     {"hot": [|,"a"|]} and {"hot": [|,"b"|]}     {"hot": ["a","b"]}
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>

#include "connectors/json/json_cells.h"
#include "connectors/json/json_format.h"
#include "connectors/kit/input_limits.h"
#include "connectors/kit/number_text.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// JSON text has no control characters of its own.
constexpr char kRepeatMark = '\x1e';
constexpr const char* kCountMark = "\x1d";

/// Fixed text, and then perhaps a value.
struct TemplatePiece {
  std::string text{};
  std::optional<std::size_t> column{};
  bool isInString = false;
};

/// A part that repeats begins with a comma if commas stand between the repeats, and otherwise with a space.
std::string joinMarked(std::span<const std::string_view> rows) {
  std::vector<std::vector<std::string>> parts;
  for (const std::string_view row : rows) parts.push_back(absl::StrSplit(std::string(row), kRepeatMark));
  std::string whole;
  for (std::size_t part = 0; part < parts[0].size(); ++part) {
    if (part % 2 == 0) whole += parts[0][part];
    for (std::size_t row = 0; part % 2 == 1 && row < parts.size(); ++row) {
      // A checkpoint may have kept a row of an earlier template.
      if (part < parts[row].size())
        whole.append(parts[row][part], row > 0 && parts[row][part].starts_with(',') ? 0 : 1);
    }
  }
  return absl::StrReplaceAll(whole, {{kCountMark, std::to_string(rows.size())}});
}

class TemplateReader {
 public:
  TemplateReader(const Literal& literal, const Schema& schema) : literal_(literal), schema_(schema) {}

  std::vector<TemplatePiece> run() {
    for (std::string_view rest = literal_.asString(); !rest.empty();) {
      const std::size_t end = rest.starts_with("{{") ? rest.find("}}") : 0;
      if (end == std::string_view::npos) literal_.fail("a {{ in the template has no }}");
      if (end > 0) addHole(std::string(trimmed(rest.substr(2, end - 2))));
      rest.remove_prefix(end > 0 ? end + 2 : addCharacter(rest));
    }
    if (inRows_) literal_.fail("{{#rows}} has no {{/rows}}");
    checkIsJson();
    return std::move(pieces_);
  }

 private:
  /// Returns its length.
  std::size_t addCharacter(std::string_view rest) {
    const std::size_t length = inString_ && rest[0] == '\\' && rest.size() > 1 ? 2 : 1;
    if (rest[0] == '"') inString_ = !inString_;
    std::string& text = pieces_.back().text;
    if (static_cast<unsigned char>(rest[0]) >= ' ') {
      text += rest.substr(0, length);
    } else if (inString_) {
      text += fmt::format("\\u{:04x}", static_cast<int>(rest[0]));
    }
    return length;
  }

  void addHole(const std::string& name) {
    TemplatePiece& piece = pieces_.back();
    const auto isIt = [&](const Field& field) { return sameName(field.name, name); };
    if (name == "#rows" || name == "/rows") {
      if (inRows_ == (name == "#rows")) literal_.fail("{{#rows}} and {{/rows}} must take turns");
      inRows_ = !inRows_;
      if (!inRows_ && inString_ != rowsInString_)
        literal_.fail("{{#rows}} and {{/rows}} must both be within a string, or both outside");
      rowsInString_ = inString_;
      piece.text += kRepeatMark;
      if (inRows_) piece.text += inString_ ? ' ' : ',';
    } else if (name == "count" && std::ranges::none_of(schema_, isIt)) {
      piece.text += kCountMark;
    } else {
      piece.column = findColumn(schema_, name, literal_.place);
      piece.isInString = inString_;
      pieces_.emplace_back();
    }
  }

  /// With these stand-ins it passes only if no value can change its structure.
  void checkIsJson() const {
    std::string row;
    for (const TemplatePiece& piece : pieces_)
      row += piece.text + (!piece.column ? "" : piece.isInString ? "x" : "null");
    const std::string example = joinMarked(std::array<std::string_view, 2>{row, row});
    if (simdjson::dom::parser parser; parser.parse(example).error() != simdjson::SUCCESS)
      literal_.fail(fmt::format("the template must give JSON, but two rows would give {}", excerpt(example, 200)));
  }

  const Literal& literal_;
  const Schema& schema_;
  std::vector<TemplatePiece> pieces_{1};
  bool inString_ = false;
  bool inRows_ = false;
  bool rowsInString_ = false;
};

/// Members stand where their first column does.
struct NestedMember {
  std::string name{};
  std::optional<std::size_t> column{};
  std::vector<NestedMember> members{};

  void appendTo(std::vector<TemplatePiece>& pieces) const {
    if (column) {
      pieces.back().column = column;
      pieces.emplace_back();
      return;
    }
    for (const NestedMember& member : members) {
      pieces.back().text += (&member == members.data() ? '{' : ',') + jsonStringOf(member.name) + ':';
      member.appendTo(pieces);
    }
    pieces.back().text += '}';
  }
};

std::vector<TemplatePiece> nestedPieces(const Literal& option, const Schema& schema) {
  NestedMember root;
  const std::vector<std::string> names = columnHeaders(schema);
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::vector<std::string> path = absl::StrSplit(names[column], absl::MaxSplits('.', kMaxNesting - 1));
    NestedMember* member = &root;
    for (auto name = path.begin(); name != path.end() && !member->column; ++name) {
      const auto found = std::ranges::find(member->members, *name, &NestedMember::name);
      member = found != member->members.end() ? &*found : &member->members.emplace_back(NestedMember{*name});
    }
    if (member->column || !member->members.empty())
      option.fail(fmt::format("'{}' would be both a value and an object; rename the column '{}'", excerpt(member->name),
                              excerpt(names[column])));
    member->column = column;
  }
  std::vector<TemplatePiece> pieces(1);
  root.appendTo(pieces);
  return pieces;
}

class TemplateEncoder final : public Encoder {
 public:
  TemplateEncoder(std::vector<TemplatePiece> pieces, JsonCells cells, bool isGrouped)
      : pieces_(std::move(pieces)),
        cells_(std::move(cells)),
        isGrouped_(isGrouped),
        repeats_(std::ranges::any_of(pieces_, [](const TemplatePiece& piece) {
          return piece.text.find_first_of("\x1d\x1e") != std::string::npos;
        })) {}

  std::string contentType() const override { return "application/json"; }

  void appendMessage(const Batch& batch, std::size_t row, std::string& out) override {
    std::string text;
    for (const TemplatePiece& piece : pieces_) {
      text += piece.text;
      if (piece.column)
        text += piece.isInString ? cells_.text(batch, row, *piece.column) : cells_.value(batch, row, *piece.column);
    }
    out += repeats_ && !isGrouped_ ? joinMarked(std::array<std::string_view, 1>{text}) : text;
  }

  std::string join(std::span<const std::string_view> messages) const override {
    return repeats_ ? joinMarked(messages) : Encoder::join(messages);
  }

 private:
  std::vector<TemplatePiece> pieces_;
  JsonCells cells_;
  bool isGrouped_;
  bool repeats_;
};

}  // namespace

EncoderFactory bindShapedJson(Options& options, const StreamInfo& stream, std::optional<bool> timesAsNumbers) {
  const Literal* given = options.find("template");
  const std::vector<TemplatePiece> pieces = given != nullptr ? TemplateReader(*given, stream.schema).run()
                                                             : nestedPieces(options.get("nested"), stream.schema);
  return [=, isGrouped = options.isGiven("groupWait")](const TextStyle& style) {
    return std::make_unique<TemplateEncoder>(
        pieces, JsonCells(stream, {.timesAsNumbers = timesAsNumbers.value_or(style.timesAsNumbers)}), isGrouped);
  };
}

}  // namespace nostos
