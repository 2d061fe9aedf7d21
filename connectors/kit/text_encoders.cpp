// Rows as CSV, as JSON objects and as a table for a terminal.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "connectors/kit/fast_writing.h"
#include "connectors/kit/number_text.h"
#include "connectors/kit/text_encoders.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// One value of a row, or one end of its interval.
struct Cell {
  Type type;
  bool isNull;
  std::int64_t word;
  std::string_view text{};
};

class TextEncoder : public Encoder {
 protected:
  TextEncoder(const StreamInfo& stream, const TextStyle& style)
      : names_(columnHeaders(stream.schema)), style_(style), columns_(names_.size()), unit_(stream.unit) {
    if (style.intervals) names_.insert(names_.end(), {"valid_from", "valid_to"});
    times_.resize(names_.size());
  }

  Cell cellAt(const Batch& batch, std::size_t row, std::size_t index) const {
    if (index >= columns_) {
      const Time time = index == columns_ ? batch.start(row) : batch.end(row);
      return {Type::Timestamp, time == kBeginning || time == kInfinity, time};
    }
    const Column& column = batch.column(index);
    return {column.type, column.isNull(row), column.integer(row), column.type == Type::String ? column.text(row) : ""};
  }

  /// For any cell that is neither null nor a String.
  [[gnu::always_inline]] char* writePlain(char* to, Type type, std::int64_t word, std::size_t index) {
    if (type == Type::Double) return writeReal(to, std::bit_cast<double>(word));
    if (type == Type::Boolean) {
      const std::string_view text = word != 0 ? "true" : "false";
      return to + text.copy(to, text.size());
    }
    if (type == Type::Timestamp && !style_.timesAsNumbers) return times_[index].write(to, word);
    return writeInteger(to, type == Type::Timestamp ? floorDivide(word, unit_) : word);
  }
  void appendPlain(const Cell& cell, std::size_t index, std::string& out) {
    std::array<char, kMostValueBytes> text;
    out.append(text.data(), writePlain(text.data(), cell.type, cell.word, index) - text.data());
  }

  std::vector<std::string> names_;
  TextStyle style_;

 private:
  std::vector<TimeWriter> times_;
  std::size_t columns_;
  Duration unit_;
};

class CsvEncoder final : public TextEncoder {
 public:
  CsvEncoder(const StreamInfo& stream, const TextStyle& style, const CsvStyle& csv)
      : TextEncoder(stream, style), csv_(csv), special_{'"', '\n', '\r', csv.delimiter} {
    // A spreadsheet may split at any of these, and would then see a formula in the middle of a value.
    if (!style.rawText) special_ += ",;\t";
    for (const unsigned char byte : special_) isSpecial_[byte] = true;
  }

  std::string contentType() const override { return "text/csv; charset=utf-8"; }
  bool isStateless() const override { return true; }

  std::string header() const override {
    std::string line;
    for (std::size_t i = 0; csv_.header && i < names_.size(); ++i) {
      appendString(names_[i], line);
      line += i + 1 < names_.size() ? csv_.delimiter : '\n';
    }
    return line;
  }

  void appendMessage(const Batch& batch, std::size_t row, std::string& out) override {
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (i > 0) out += csv_.delimiter;
      const Cell cell = cellAt(batch, row, i);
      if (cell.isNull) continue;
      if (cell.type == Type::String) {
        appendString(cell.text, out);
        continue;
      }
      const std::size_t begin = out.size();
      appendPlain(cell, i, out);
      if (csv_.delimiter != ',' && out.find(csv_.delimiter, begin) != std::string::npos)
        out.insert(begin, 1, '"') += '"';
    }
  }

  void appendRecords(const Batch& batch, std::size_t begin, std::size_t end, std::string& out,
                     std::vector<std::size_t>& ends) override {
    constexpr std::size_t kSlabRows = 256;
    const bool delimiterIsSafe = std::string_view(",;\t|").find(csv_.delimiter) != std::string_view::npos;
    if (style_.intervals || !delimiterIsSafe || names_.empty())
      return Encoder::appendRecords(batch, begin, end, out, ends);
    for (; begin < end; begin += kSlabRows) appendSlab(batch, begin, std::min(end, begin + kSlabRows), out, ends);
  }

 private:
  static constexpr std::size_t kCopyStep = 32;

  struct SlabColumn {
    const Column* values;
    /// No text has a character that needs quotes.
    bool isPlain;
  };

  /// Looks at each column's texts all at once, and writes into room that is known to suffice.
  void appendSlab(const Batch& batch, std::size_t begin, std::size_t end, std::string& out,
                  std::vector<std::size_t>& ends) {
    std::size_t room = (end - begin) * names_.size() * kMostValueBytes + kCopyStep;
    slab_.clear();
    for (const ColumnPtr& column : batch.columns) {
      std::string_view texts;
      if (column->type == Type::String) texts = {column->text(begin).begin(), column->text(end - 1).end()};
      const auto occurs = [&](char special) { return texts.find(special) != std::string_view::npos; };
      slab_.push_back({column.get(), std::ranges::none_of(special_, occurs)});
      room += 2 * texts.size();
    }
    room_.reserve(room);
    char* to = room_.data();
    for (std::size_t row = begin; row < end; ++row) {
      for (std::size_t index = 0; const auto [column, isPlain] : slab_) {
        if (!column->isNull(row)) {
          to = column->type == Type::String ? writeString(to, *column, row, isPlain)
                                            : writePlain(to, column->type, column->words[row], index);
        }
        *to++ = csv_.delimiter;
        ++index;
      }
      to[-1] = '\n';
      ends.push_back(out.size() + (to - room_.data()));
    }
    out.append(room_.data(), to - room_.data());
  }

  char* writeString(char* to, const Column& column, std::size_t row, bool isPlain) {
    const std::string_view text = column.text(row);
    if (text.empty()) return std::copy_n("\"\"", 2, to);
    // Whatever may begin a formula comes before the digits, or is one of these two.
    if (!isPlain || static_cast<unsigned char>(text[0]) < '0' || text[0] == '=' || text[0] == '@') {
      quoted_.clear();
      appendString(text, quoted_);
      return std::ranges::copy(quoted_, to).out;
    }
    if (text.size() > kCopyStep || column.chars.end() - text.data() < std::ptrdiff_t{kCopyStep})
      return std::ranges::copy(text, to).out;
    std::memcpy(to, text.data(), kCopyStep);
    return to + text.size();
  }

  static bool isFormula(std::string_view text) {
    if (text.starts_with('\t') || text.starts_with('\r')) return true;
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
    return !text.empty() && std::string_view("=+-@").find(text[0]) != std::string_view::npos && !splitDecimal(text);
  }

  void appendString(std::string_view text, std::string& out) const {
    const bool quoted = text.empty() || std::ranges::any_of(text, [&](unsigned char byte) { return isSpecial_[byte]; });
    if (quoted) out += '"';
    if (!style_.rawText && isFormula(text)) out += '\'';
    for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos; text.remove_prefix(quote + 1)) {
      out.append(text.substr(0, quote + 1)) += '"';
    }
    out += text;
    if (quoted) out += '"';
  }

  CsvStyle csv_;
  std::string special_;
  std::array<bool, 256> isSpecial_{};
  std::vector<SlabColumn> slab_;
  Buffer<char> room_;
  std::string quoted_;
};

void appendJsonString(std::string_view text, std::string& out) {
  if (!isUtf8(text)) return appendJsonString(excerpt(text, text.size()), out);
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else if (c == '\n' || c == '\t') {
      out += c == '\n' ? "\\n" : "\\t";
    } else if (static_cast<unsigned char>(c) < ' ' || c == 0x7f) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += '"';
}

class JsonEncoder final : public TextEncoder {
 public:
  JsonEncoder(const StreamInfo& stream, const TextStyle& style, const std::string& name) : TextEncoder(stream, style) {
    if (!name.empty()) appendJsonString(name, opening_ += "\"stream\":");
    for (const std::string& column : names_) {
      std::string key = keys_.empty() && name.empty() ? "" : ",";
      appendJsonString(column == "stream" && !name.empty() ? name + ".stream" : column, key);
      keys_.push_back(key + ':');
    }
  }

  std::string contentType() const override { return "application/json"; }
  bool isStateless() const override { return true; }

  void appendMessage(const Batch& batch, std::size_t row, std::string& out) override {
    out += opening_;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      out += keys_[i];
      const Cell cell = cellAt(batch, row, i);
      if (cell.isNull) {
        out += "null";
      } else if (cell.type == Type::String) {
        appendJsonString(cell.text, out);
      } else {
        // JSON has no number for NaN or Infinity.
        const bool quoted = cell.type == Type::Timestamp
                                ? !style_.timesAsNumbers
                                : cell.type == Type::Double && !std::isfinite(std::bit_cast<double>(cell.word));
        if (quoted) out += '"';
        appendPlain(cell, i, out);
        if (quoted) out += '"';
      }
    }
    out += '}';
  }

 private:
  std::string opening_ = "{";
  std::vector<std::string> keys_;
};

/// Rows are shown as they come, so a column starts at a width that suits its type and widens when it must.
class TableEncoder final : public TextEncoder {
 public:
  TableEncoder(const StreamInfo& stream, const TextStyle& style, const std::string& name)
      : TextEncoder(stream, style), name_(excerpt(name)) {
    for (std::size_t i = 0; i < names_.size(); ++i) {
      types_.push_back(i < stream.schema.size() ? stream.schema[i].type : Type::Timestamp);
      names_[i] = excerpt(names_[i]);
      widths_.push_back(name.empty() ? std::max(widthOf(names_[i]), usualWidth(types_[i], stream.unit)) : 0);
    }
  }

  std::string header() const override {
    if (!name_.empty()) return {};
    std::string titles;
    std::string rule;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      appendPadded(names_[i], i, titles);
      appendPadded(std::string(widths_[i], '-'), i, rule);
    }
    return fmt::format("{}\n{}\n", titles, rule);
  }

  void appendMessage(const Batch& batch, std::size_t row, std::string& out) override {
    if (!name_.empty()) out += fmt::format("{:<12}", name_);
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const Cell cell = cellAt(batch, row, i);
      std::string text;
      if (!cell.isNull && cell.type == Type::String) appendPrintable(text, cell.text);
      if (!cell.isNull && cell.type != Type::String) appendPlain(cell, i, text);
      widths_[i] = std::max(widths_[i], std::min(widthOf(text), kWidest));
      appendPadded(name_.empty() ? text : fmt::format("{}={}", names_[i], text), i, out);
    }
  }

  void persist(Archive& archive) override { archive(widths_); }

 private:
  static constexpr std::size_t kWidest = 40;

  static std::size_t widthOf(std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
  }

  std::size_t usualWidth(Type type, Duration unit) const {
    if (type == Type::Timestamp) return (style_.timesAsNumbers ? 13 : 24) + (unit < kMillisecond ? 6 : 0);
    return type == Type::Boolean ? 5 : type == Type::Double ? 19 : type == Type::String ? 16 : 10;
  }

  void appendPadded(std::string_view text, std::size_t index, std::string& out) const {
    const std::size_t width = widths_[index] + (name_.empty() ? 0 : widthOf(names_[index]) + 1);
    const std::size_t padding = width - std::min(width, widthOf(text));
    const bool toRight = name_.empty() && isNumeric(types_[index]);
    out.append((index > 0 || !name_.empty() ? 2 : 0) + (toRight ? padding : 0), ' ') += text;
    if (!toRight && index + 1 < names_.size()) out.append(padding, ' ');
  }

  std::string name_;
  std::vector<Type> types_;
  std::vector<std::size_t> widths_;
};

}  // namespace

ParameterSpec timeFormatParameter() {
  return ParameterSpec{"timeFormat", "'iso' or 'number'",
                       "CSV and JSON: how times are written. By default as results are."}
      .locating();
}

std::optional<bool> timesAsNumbersOption(Options& options) {
  const Literal* choice = options.find("timeFormat");
  return choice != nullptr ? std::optional(choice->asChoice({"iso", "number"}) == 1) : std::nullopt;
}

std::unique_ptr<Encoder> makeCsvEncoder(const StreamInfo& stream, const TextStyle& style, const CsvStyle& csv) {
  return std::make_unique<CsvEncoder>(stream, style, csv);
}

std::unique_ptr<Encoder> makeJsonEncoder(const StreamInfo& stream, const TextStyle& style, const std::string& name) {
  return std::make_unique<JsonEncoder>(stream, style, name);
}

std::unique_ptr<Encoder> makeTableEncoder(const StreamInfo& stream, const TextStyle& style, const std::string& name) {
  return std::make_unique<TableEncoder>(stream, style, name);
}

}  // namespace nostos
