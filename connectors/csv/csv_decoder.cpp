// Works in slabs that stay in the cache: find the fields of some records, then read one column at a time.
#include "connectors/csv/csv_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "connectors/csv/csv_record.h"
#include "connectors/csv/line_scan.h"
#include "connectors/csv/slab_filter.h"
#include "connectors/kit/fast_fields.h"
#include "connectors/kit/input_limits.h"
#include "connectors/kit/nearby_times.h"
#include "connectors/kit/number_runs.h"
#include "connectors/kit/number_text.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr std::size_t kSlabRecords = NumberRun::kMost;

struct UsedColumn {
  std::size_t column;
  std::size_t field;
};

/// One call of `decode`.
class CsvPass {
 public:
  CsvPass(const CsvLayout& layout, std::span<const UsedColumn> used, std::size_t fields, std::string_view bytes,
          Decoded& out)
      : layout_(layout), used_(used), bytes_(bytes), out_(out), table_{nullptr, fields, kSlabRecords} {
    cells_.resize(table_.stride() * kSlabRecords);
    table_.cells = cells_.data();
    const auto isAbsent = [&](std::size_t column) { return layout.fieldOfColumn[column] == CsvLayout::kAbsent; };
    if (out.settings->filter && std::ranges::none_of(out.settings->filterColumns, isAbsent)) filter_.emplace(out);
    for (const UsedColumn& each : used) {
      if (out.columns[each.column].type == Type::Timestamp)
        times_.emplace(each.column, NearbyTimes(layout.values.times));
    }
  }

  std::size_t run(std::size_t stop, bool last) {
    std::size_t at = 0;
    for (bool more = true; more && at < stop && !out_.stopped();) {
      const bool isFirst = at == 0 && out_.rows == 0;
      more = findRecords(at, stop, last);
      checkShapes();
      readColumns();
      finishSlab();
      if (isFirst && at > 0 && at < stop) reserveRows(out_.rows + (stop / at + 1) * table_.size * 9 / 8);
    }
    return at;
  }

 private:
  /// Fills the table, and says whether more records may follow.
  bool findRecords(std::size_t& at, std::size_t stop, bool last) {
    table_.size = 0;
    table_.hasQuotes = isRunOfSpaces(layout_.delimiter);
    while (true) {
      if (!isRunOfSpaces(layout_.delimiter))
        at = scanLines(withoutHalfLineBreak(bytes_, last), at, stop, layout_.delimiter, table_);
      if (at >= stop || table_.size == table_.capacity) return true;
      const CsvRecord::State state = record_.split(bytes_, at, layout_.delimiter, last);
      if (state == CsvRecord::State::Incomplete) return false;
      if (state == CsvRecord::State::BadQuote) {
        dropped_[table_.size] = fmt::format(
            "a quoted field is not closed within {} lines, or text follows its closing quote", kMaxLinesInRecord);
      }
      if (record_.lines > 1) extraLines_[table_.size] = record_.lines - 1;
      std::uint32_t* row = table_.row(table_.size++);
      row[0] = static_cast<std::uint32_t>(at);
      for (std::size_t i = 0; i < std::min(table_.fields, record_.fields.size()); ++i) {
        row[i + 1] = static_cast<std::uint32_t>(record_.fields[i].data() + record_.fields[i].size() - bytes_.data());
      }
      row[table_.fields + 1] = static_cast<std::uint32_t>(record_.fields.size());
      row[table_.fields + 2] = static_cast<std::uint32_t>(record_.end);
      at = record_.next;
    }
  }

  std::string_view textOf(std::size_t record) const {
    return bytes_.substr(table_.row(record)[0], table_.end(record) - table_.row(record)[0]);
  }

  void checkShapes() {
    const std::size_t most = layout_.mostFields > 0 ? layout_.mostFields : SIZE_MAX;
    for (std::size_t record = 0; record < table_.size; ++record) {
      const std::size_t count = table_.fieldCount(record);
      const std::size_t begin = table_.row(record)[0];
      const char first = bytes_[begin];
      const bool plain = count >= layout_.leastFields && count <= most && first != layout_.delimiter &&
                         first != layout_.comment &&
                         (static_cast<unsigned char>(first) > '"' || (first == '"' && bytes_[begin + 1] != '"')) &&
                         table_.end(record) - begin <= kMaxRecordBytes;
      if (!plain) checkShape(record, count);
    }
    // The readers of columns then find every field of a dropped record empty.
    for (const auto& [record, reason] : dropped_) {
      std::uint32_t* row = table_.row(record);
      for (std::size_t i = 0; i < table_.fields; ++i) row[i + 1] = static_cast<std::uint32_t>(row[0] + i);
    }
  }

  void checkShape(std::size_t record, std::size_t count) {
    const std::string_view text = textOf(record);
    if (text.size() > kMaxRecordBytes) {
      dropped_[record] = overlongProblem();
    } else if (text.starts_with(layout_.comment)) {
      dropped_[record].clear();
    } else if (dropped_.contains(record)) {
      return;
    } else if (isBlank(text, layout_.delimiter)) {
      dropped_[record];
    } else if (count < layout_.leastFields) {
      const auto missing = std::ranges::find_if(layout_.fieldOfColumn,
                                                [&](std::size_t f) { return f >= count && f != CsvLayout::kAbsent; });
      const auto column = static_cast<std::size_t>(missing - layout_.fieldOfColumn.begin());
      const Schema& schema = out_.settings->schema;
      dropped_[record] =
          fmt::format("{}expected {} fields, found {} in '{}'{}",
                      column < schema.size() ? fmt::format("column '{}': ", excerpt(schema[column].name)) : "",
                      layout_.leastFields, count, excerpt(text), count == 1 ? "; check delimiter" : "");
    } else if (layout_.mostFields > 0 && count > layout_.mostFields) {
      record_.split(text, 0, layout_.delimiter, true);
      if (isBlank(text.substr(record_.fields[layout_.mostFields].data() - text.data()), layout_.delimiter)) return;
      dropped_[record] =
          fmt::format("expected {} fields as in the header, found {} in '{}'; quote a value that holds the delimiter",
                      layout_.mostFields, count, excerpt(text));
    }
  }

  void readColumns() {
    const auto comesLast = [&](const UsedColumn& used) { return filter_ && filter_->maySpare(used.column); };
    for (const UsedColumn& used : used_) {
      if (!comesLast(used)) readColumn(used);
    }
    if (!filter_ || table_.size == 0) return;
    const Selection* passing = filter_->fewThatPass(table_.size);
    const std::size_t begin = table_.row(0)[0];
    // Otherwise it takes reading each text to find which is bad.
    if (passing != nullptr && !isUtf8(bytes_.substr(begin, table_.end(table_.size - 1) - begin))) passing = nullptr;
    for (const UsedColumn& used : used_) {
      if (comesLast(used) && passing == nullptr) readColumn(used);
      if (comesLast(used) && passing != nullptr) readTextsOnlyOf(*passing, used);
    }
  }

  void readTextsOnlyOf(const Selection& records, const UsedColumn& used) {
    Column& column = out_.columns[used.column];
    const auto leaveEmptyUpTo = [&](std::size_t record) {
      column.words.resize(out_.rows + record, static_cast<std::int64_t>(column.chars.size()));
      if (column.hasNulls()) column.nulls.resize(column.size(), 0);
    };
    for (const std::uint32_t record : records) {
      leaveEmptyUpTo(record);
      readAnyValue(used, record);
    }
    leaveEmptyUpTo(table_.size);
  }

  void readColumn(const UsedColumn& used) {
    const ValueReader& values = layout_.values;
    const auto learnNothing = [](std::string_view, std::int64_t) {};
    const Type type = out_.columns[used.column].type;
    if (values.hasNumericMarker && type != Type::String) return readAnyValues(used);
    switch (type) {
      case Type::Boolean:
        return readWords(used, learnNothing, [](const char* text, std::size_t size, std::int64_t& word) {
          word = text[0] - '0';
          return size == 1 && static_cast<std::uint64_t>(word) < 2;
        });
      case Type::Integer:
      case Type::Long:
        if (gatherShort(used) && readIntegerRun(run_, roomFor(used))) return keepAll(used);
        return readWords(used, learnNothing, [](const char* text, std::size_t size, std::int64_t& word) {
          return readSignedDigits(text, size, word);
        });
      case Type::Double: return readReals(used);
      case Type::Timestamp: return readTimes(used);
      case Type::String:
        if (layout_.trims || !copyTexts(used)) readAnyValues(used);
    }
  }

  /// Loads the slab's fields for reading all at once, unless the first shows that they are long.
  bool gatherShort(const UsedColumn& used) {
    if (table_.size == 0 || withoutQuotes(fieldOf(0, used.field)).size() > sizeof(std::uint64_t)) return false;
    const std::size_t records = run_.count = table_.size;
    const std::size_t stride = table_.stride();
    const std::size_t skip = used.field > 0 ? 1 : 0;
    const char* bytes = bytes_.data();
    const std::uint32_t* cell = table_.row(0) + used.field;
    const bool hasQuotes = table_.hasQuotes;
    for (std::size_t record = 0; record < records; ++record, cell += stride) {
      std::string_view text(bytes + cell[0] + skip, cell[1] - cell[0] - skip);
      if (hasQuotes) text = withoutQuotes(text);
      run_.texts[record] = text.empty() ? 0 : loadWord<std::uint64_t>(&text.front());
      run_.sizes[record] = text.size();
    }
    return true;
  }

  std::int64_t* roomFor(const UsedColumn& used) {
    Buffer<std::int64_t>& words = out_.columns[used.column].words;
    words.reserve(out_.rows + table_.size);
    return words.data() + out_.rows;
  }

  void keepAll(const UsedColumn& used) {
    Column& column = out_.columns[used.column];
    column.words.resize(out_.rows + table_.size);
    if (column.hasNulls()) column.nulls.resize(column.size(), 0);
  }

  void readReals(const UsedColumn& used) {
    const ValueReader& values = layout_.values;
    const bool hasOneMark = values.decimalPoint != values.decimalComma;
    const char mark = values.decimalPoint ? '.' : ',';
    if (hasOneMark && gatherShort(used) && readRealRun(run_, mark, roomFor(used))) return keepAll(used);
    readWords(
        used, [](std::string_view, std::int64_t) {},
        [&](const char* text, std::size_t size, std::int64_t& word) {
          double real = 0;
          if (hasOneMark && readShortDecimal(text, size, mark, real)) {
            word = std::bit_cast<std::int64_t>(real);
            return true;
          }
          if (mayGroupThousands({text, size})) return false;
          const std::optional<double> number = values.real({text, size});
          word = std::bit_cast<std::int64_t>(number.value_or(0));
          return number.has_value();
        });
  }

  void readTimes(const UsedColumn& used) {
    NearbyTimes& kept = times_.at(used.column);
    // A local copy stays in registers.
    NearbyTimes nearby = kept;
    readWords(
        used, [&](std::string_view text, Time time) { nearby.remember(withoutQuotes(text), time); },
        [&](const char* text, std::size_t size, Time& time) { return nearby.read(text, size, time); });
    kept = nearby;
  }

  /// Whatever is odd about the quotes remains in the text, where no short cut takes it.
  static std::string_view withoutQuotes(std::string_view field) {
    return field.size() > 1 && field[0] == '"' ? std::string_view(field.data() + 1, field.size() - 2) : field;
  }

  /// Copies the slab's fields as they are and checks them all at once. If one needs more than that it appends nothing.
  bool copyTexts(const UsedColumn& used) {
    constexpr std::size_t kStep = 32;
    Column& column = out_.columns[used.column];
    const std::size_t records = table_.size;
    if (records == 0) return true;
    const std::size_t stride = table_.stride();
    const std::size_t skip = used.field > 0 ? 1 : 0;
    const std::uint32_t* cell = table_.row(0) + used.field;
    std::size_t most = kStep;
    for (std::size_t record = 0; record < records; ++record) most += cell[record * stride + 1] - cell[record * stride];
    const std::size_t first = column.chars.size();
    column.chars.reserve(first + most);
    char* chars = column.chars.data();
    std::int64_t* ends = roomFor(used);
    const char* bytes = bytes_.data();
    const bool hasQuotes = table_.hasQuotes;
    std::size_t end = first;
    bool hasEmpty = false;
    bool splitsCharacter = false;
    for (std::size_t record = 0; record < records; ++record, cell += stride) {
      std::string_view text(bytes + cell[0] + skip, cell[1] - cell[0] - skip);
      hasEmpty |= text.empty();
      if (hasQuotes) text = withoutQuotes(text);
      if (!text.empty()) splitsCharacter |= (text[0] & 0xc0) == 0x80;
      for (std::size_t at = 0; at < text.size(); at += kStep) std::memcpy(chars + end + at, text.data() + at, kStep);
      end += text.size();
      ends[record] = static_cast<std::int64_t>(end);
    }
    const std::string_view all(chars + first, end - first);
    if (splitsCharacter || (hasQuotes && all.find('"') != std::string_view::npos) || !isUtf8(all)) return false;
    column.chars.resize(end);
    column.words.resize(out_.rows + records);
    if (hasEmpty || column.hasNulls()) column.nulls.resize(column.size(), 0);
    for (std::size_t record = 0; hasEmpty && record < records; ++record)
      column.nulls[out_.rows + record] = fieldOf(record, used.field).empty() ? 1 : 0;
    return true;
  }

  void readAnyValues(const UsedColumn& used) {
    for (std::size_t record = 0; record < table_.size; ++record) readAnyValue(used, record);
  }

  std::string_view fieldOf(std::size_t record, std::size_t field) const {
    const std::uint32_t* cell = table_.row(record) + field;
    const std::size_t begin = cell[0] + (field > 0 ? 1 : 0);
    return cell[1] == begin ? std::string_view() : std::string_view(bytes_.data() + begin, cell[1] - begin);
  }

  /// Tries `shortCut` on each field. `learn` sees the values that needed the general reader.
  template <class Learn, class ShortCut>
  [[gnu::flatten]] void readWords(const UsedColumn& used, Learn learn, ShortCut shortCut) {
    Column& column = out_.columns[used.column];
    const std::size_t base = out_.rows;
    const std::size_t records = table_.size;
    const std::size_t stride = table_.stride();
    const std::size_t skip = used.field > 0 ? 1 : 0;
    const char* bytes = bytes_.data();
    const bool hasQuotes = table_.hasQuotes;
    std::int64_t* words = roomFor(used);
    for (std::size_t record = 0; record < records; ++record) {
      for (const std::uint32_t* cell = table_.row(record) + used.field; record < records; ++record, cell += stride) {
        std::string_view text(bytes + cell[0] + skip, cell[1] - cell[0] - skip);
        if (hasQuotes) text = withoutQuotes(text);
        std::int64_t word = 0;
        if (text.empty() || !shortCut(text.data(), text.size(), word)) break;
        words[record] = word;
      }
      column.words.resize(base + record);
      if (column.hasNulls()) column.nulls.resize(base + record, 0);
      if (record < records && readAnyValue(used, record)) learn(fieldOf(record, used.field), words[record]);
    }
  }

  /// Whether it is like 1.200, where both a point and a comma may be the decimal mark.
  bool mayGroupThousands(std::string_view text) const {
    if (!layout_.values.decimalComma || !layout_.values.decimalPoint) return false;
    const std::optional<DecimalText> number = splitDecimal(trimmed(text));
    return number && number->fraction.size() == 3 && number->whole.size() <= 3 && number->whole[0] != '0';
  }

  /// Only its own record is asked, because what else has been seen depends on how the input was cut.
  bool hasDecimalComma(std::size_t record) {
    std::string scratch;
    record_.split(textOf(record), 0, layout_.delimiter, true);
    return std::ranges::any_of(record_.fields, [&](std::string_view field) {
      return field.find(',') != std::string_view::npos && parseReal(trimmed(unquoted(field, scratch)), ',');
    });
  }

  /// Always appends something, and says whether that was a value.
  [[gnu::noinline]] bool readAnyValue(const UsedColumn& used, std::size_t record) {
    Column& column = out_.columns[used.column];
    const std::string& name = out_.settings->schema[used.column].name;
    const std::string_view field = layout_.trims ? trimmed(fieldOf(record, used.field)) : fieldOf(record, used.field);
    const std::string_view text = unquoted(field, scratch_);
    if (field.empty()) {
      column.appendNull();
    } else if (column.type == Type::Double && mayGroupThousands(text) && hasDecimalComma(record)) {
      column.appendNull();
      noteBadValue(used, record,
                   valueProblem(name, "a decimal comma as in the rest of the row", text,
                                "the point may group thousands, so set decimalMark"));
    } else if (!layout_.values.append(out_, column, text, mismatch_)) {
      column.appendNull();
      if (layout_.mostFields == 0 && sameName(trimmed(text), name)) mismatch_.hint = "set header=true";
      noteBadValue(used, record, valueProblem(name, mismatch_.expected, text, mismatch_.hint));
    }
    if (!column.isNull(column.size() - 1)) return true;
    if (used.column == out_.settings->startColumn) dropped_.try_emplace(record, missingTimeProblem(name));
    return false;
  }

  void noteBadValue(const UsedColumn& used, std::size_t record, std::string problem) {
    if (out_.settings->allowsBad(used.column)) {
      spoiled_.emplace(record, std::pair(used.column, std::move(problem)));
    } else {
      dropped_.try_emplace(record, std::move(problem));
    }
  }

  void finishSlab() {
    if (dropped_.empty() && spoiled_.empty() && extraLines_.empty()) {
      out_.rows += table_.size;
      out_.lines += table_.size;
      return;
    }
    if (!dropped_.empty()) takeOutDropped();
    for (std::size_t record = 0; record < table_.size && !out_.stopped(); ++record) {
      if (const auto found = dropped_.find(record); found == dropped_.end()) {
        const auto [first, last] = spoiled_.equal_range(record);
        for (auto bad = first; bad != last; ++bad) out_.spoil(bad->second.first, textOf(record), bad->second.second);
        ++out_.rows;
      } else if (!found->second.empty()) {
        out_.reject(textOf(record), std::move(found->second));
      }
      const auto extra = extraLines_.find(record);
      out_.lines += 1 + (extra == extraLines_.end() ? 0 : extra->second);
    }
    dropped_.clear();
    spoiled_.clear();
    extraLines_.clear();
  }

  void takeOutDropped() {
    const std::size_t base = out_.rows;
    Selection kept;
    for (std::size_t record = 0; record < table_.size; ++record) {
      const auto found = dropped_.find(record);
      if (found == dropped_.end()) kept.push_back(static_cast<std::uint32_t>(base + record));
      if (found != dropped_.end() && !found->second.empty() && out_.settings->stopsAtMalformed) break;
    }
    const auto forgetNullsUnlessAny = [](Column& column) {
      if (std::ranges::all_of(column.nulls, std::logical_not())) column.nulls.clear();
    };
    for (const UsedColumn& used : used_) {
      Column& column = out_.columns[used.column];
      Column tail(column.type);
      tail.appendRows(column, kept);
      column.truncate(base);
      forgetNullsUnlessAny(tail);
      forgetNullsUnlessAny(column);
      column.appendRange(tail, 0, tail.size());
    }
  }

  void reserveRows(std::size_t rows) {
    rows = std::min<std::size_t>(rows, 1 << 17);
    for (const UsedColumn& used : used_) {
      Column& column = out_.columns[used.column];
      column.words.reserve(rows);
      if (!column.chars.empty()) column.chars.reserve(std::min(column.chars.size() * rows / out_.rows, bytes_.size()));
    }
  }

  const CsvLayout& layout_;
  std::span<const UsedColumn> used_;
  std::string_view bytes_;
  Decoded& out_;

  Buffer<std::uint32_t> cells_;
  RecordTable table_;
  /// The slab's records that give no row, each with its problem, or with none if it is blank.
  std::map<std::size_t, std::string> dropped_;
  /// By record, each column with a bad value that does not cost the row, and its problem.
  std::multimap<std::size_t, std::pair<std::size_t, std::string>> spoiled_;
  std::map<std::size_t, std::size_t> extraLines_;
  std::optional<SlabFilter> filter_;
  std::map<std::size_t, NearbyTimes> times_;
  NumberRun run_;
  CsvRecord record_;
  std::string scratch_;
  Mismatch mismatch_;
};

class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(CsvLayout layout, const DecodeSettings& settings) : layout_(std::move(layout)) {
    for (std::size_t column = 0; column < settings.schema.size(); ++column) {
      if (!settings.used[column]) continue;
      if (layout_.fieldOfColumn[column] == CsvLayout::kAbsent) {
        absent_.push_back(column);
        continue;
      }
      used_.push_back({column, layout_.fieldOfColumn[column]});
      fields_ = std::max(fields_, layout_.fieldOfColumn[column] + 1);
    }
  }

  std::size_t decode(std::string_view bytes, std::size_t stop, bool last, Decoded& out) const override {
    const std::size_t taken = CsvPass(layout_, used_, fields_, bytes, out).run(std::min(stop, bytes.size()), last);
    for (const std::size_t column : absent_) {
      while (out.columns[column].size() < out.rows) out.columns[column].appendNull();
    }
    return taken;
  }

  std::size_t wholeRecords(std::string_view bytes) const override {
    CsvRecord record;
    for (std::size_t whole = 0;; whole = record.next) {
      const std::size_t quote = bytes.find('"', whole);
      if (quote == std::string_view::npos) return whole + Decoder::wholeRecords(bytes.substr(whole));
      whole += Decoder::wholeRecords(bytes.substr(whole, quote + 1 - whole));
      if (record.split(bytes, whole, layout_.delimiter, false) == CsvRecord::State::Incomplete) return whole;
    }
  }

 private:
  CsvLayout layout_;
  std::vector<UsedColumn> used_;
  std::vector<std::size_t> absent_;
  std::size_t fields_ = 0;
};

}  // namespace

std::shared_ptr<const Decoder> makeCsvDecoder(CsvLayout layout, const DecodeSettings& settings) {
  return std::make_shared<CsvDecoder>(std::move(layout), settings);
}

}  // namespace nostos
