#include "connectors/json/json_layouts.h"

#include <algorithm>

#include "connectors/kit/input_limits.h"
#include "connectors/kit/number_text.h"
#include "nostos/text.h"

namespace nostos {
namespace {

constexpr std::size_t kMostLayouts = 6;
constexpr std::size_t kLearningCost = 8;
constexpr std::uint64_t kEachByte = 0x0101010101010101;
constexpr std::uint64_t kHighBits = 0x80 * kEachByte;

/// Sets the high bit of the first byte that is less than `limit`, and maybe of later ones.
std::uint64_t bytesBelow(std::uint64_t word, std::uint64_t limit) {
  return (word - limit * kEachByte) & ~word & kHighBits;
}

[[gnu::always_inline]] inline const char* pastDigits(const char* at, const char* end) {
  for (;; at += 8) {
    const std::uint64_t others = nonDigits(loadWord<std::uint64_t>(at) ^ kEightZeros);
    if (others != 0 || at >= end) return at + std::countr_zero(others) / 8;
  }
}

/// Of a string in valid JSON.
std::size_t pastString(std::string_view text, std::size_t at) {
  for (++at; text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

}  // namespace

JsonLayouts::Step::Step(std::string_view text) : before(text) {
  const std::size_t size = std::min(text.size(), sizeof words);
  std::memcpy(words.data(), text.data(), size);
  std::memset(masks.data(), -1, size);
}

JsonLayouts::JsonLayouts(const JsonMembers& members, const ValueReader& values, Decoded& out)
    : members_(members), values_(values), out_(out), credit_(kMostLayouts * kLearningCost) {}

void JsonLayouts::learn(std::string_view record) {
  if (credit_ < kLearningCost) {
    // They cost a try for each record, and have stopped paying.
    if (layouts_.size() > 1) layouts_.pop_back();
    return;
  }
  credit_ -= kLearningCost;
  std::optional<Layout> layout = layoutOf(record);
  if (!layout) return;
  if (layouts_.size() == kMostLayouts) layouts_.pop_back();
  layouts_.insert(layouts_.begin(), std::move(*layout));
}

std::optional<JsonLayouts::Layout> JsonLayouts::layoutOf(std::string_view record) const {
  Layout layout{.steps = {}, .lines = static_cast<std::size_t>(std::ranges::count(record, '\n'))};
  ColumnSet absent = out_.settings->used;
  // For each open bracket the start of its members' names, or nothing if no column lies within.
  std::vector<std::optional<std::string>> open;
  std::string name;
  const JsonMember* member = nullptr;
  std::size_t gap = 0;
  const std::size_t begin = record.find('{');
  for (std::size_t at = begin; at == begin || !open.empty(); ++at) {
    const char first = record[at];
    if (first == '{' || first == '[') {
      if (member && member->column) return std::nullopt;
      const bool holdsColumns = open.empty() || (first == '{' && member);
      open.push_back(holdsColumns ? std::optional(open.empty() ? "" : name + '.') : std::nullopt);
      member = nullptr;
    } else if (first == '}' || first == ']') {
      open.pop_back();
    } else if (std::string_view(",: \t\r\n").find(first) == std::string_view::npos) {
      const std::size_t end = first == '"' ? pastString(record, at) : record.find_first_of(",]} \t\r\n", at);
      if (record[record.find_first_not_of(" \t\r\n", end)] == ':') {
        name = open.back().value_or("") + lowerCase(record.substr(at + 1, end - at - 2));
        if (name.find('\\') != std::string::npos) return std::nullopt;
        if (const auto found = members_.find(name); open.back() && found != members_.end()) member = &found->second;
      } else {
        Step& step = layout.steps.emplace_back(record.substr(gap, at - gap));
        if (member && member->column) {
          if (!absent[*member->column]) return std::nullopt;
          absent[*member->column] = false;
          step.column = &out_.columns[*member->column];
          step.isTime = member->column == out_.settings->startColumn;
          if (step.column->type == Type::Timestamp) step.times.emplace(values_.times);
        }
        member = nullptr;
        gap = end;
      }
      at = end - 1;
    }
  }
  layout.steps.emplace_back(record.substr(gap));
  for (std::size_t column = 0; column < absent.size(); ++column) {
    if (absent[column]) layout.absent.push_back(&out_.columns[column]);
  }
  return layout;
}

bool JsonLayouts::appendQuoted(Step& step, std::string_view text) {
  Column& column = *step.column;
  std::int64_t word = 0;
  double real = 0;
  if (column.type == Type::Timestamp) {
    if (!step.times->read(text.data(), text.size(), word)) {
      Mismatch mismatch;
      const std::optional<Time> time = text == trimmed(text) ? values_.times.fromText(text, mismatch) : std::nullopt;
      if (!time) return false;
      step.times->remember(text, word = *time);
    }
  } else if (column.type == Type::Double) {
    if (values_.decimalComma || !readShortDecimal(text.data(), text.size(), '.', real)) return false;
    word = std::bit_cast<std::int64_t>(real);
  } else if (!isIntegral(column.type) || !readSignedDigits(text.data(), text.size(), word)) {
    return false;
  }
  column.appendInteger(word);
  return true;
}

bool JsonLayouts::appendRealTime(const Step& step, double count) const {
  if (step.column->type != Type::Timestamp || values_.times.hasDateFormat()) return false;
  Mismatch mismatch;
  const std::optional<Time> time = values_.times.fromReal(count, mismatch);
  if (time) step.column->appendInteger(*time);
  return time.has_value();
}

[[gnu::always_inline]] inline const char* JsonLayouts::readString(Step& step, const char* at, const char* end) {
  const char* begin = ++at;
  std::uint64_t passed = 0;
  while (true) {
    if (at >= end) return nullptr;
    const auto word = loadWord<std::uint64_t>(at);
    // Flipping one bit makes the quote the least of the printable characters, and leaves the others printable.
    const std::uint64_t stops = bytesBelow(word ^ 2 * kEachByte, ' ' + 1) | bytesBelow(word ^ '\\' * kEachByte, 1);
    passed |= word;
    if (stops == 0) {
      at += 8;
      continue;
    }
    at += std::countr_zero(stops) / 8;
    if (*at == '"') break;
    // An escape in a text that nothing reads needs no more than a check.
    if (*at != '\\' || step.column != nullptr || std::string_view("\"\\/bfnrt").find(at[1]) == std::string_view::npos)
      return nullptr;
    at += 2;
  }
  const std::string_view text(begin, at);
  if ((passed & kHighBits) != 0 && !isUtf8(text)) return nullptr;
  if (step.column == nullptr) return at + 1;
  Column& column = *step.column;
  if (column.type != Type::String) return appendQuoted(step, text) ? at + 1 : nullptr;
  constexpr std::size_t kStep = 32;
  const std::size_t size = column.chars.size();
  column.chars.reserve(size + text.size() + kStep);
  for (std::size_t done = 0; done < text.size(); done += kStep)
    std::memcpy(column.chars.data() + size + done, begin + done, kStep);
  column.chars.resize(size + text.size());
  column.appendInteger(static_cast<std::int64_t>(size + text.size()));
  return at + 1;
}

[[gnu::always_inline]] inline const char* JsonLayouts::readNumber(const Step& step, const char* at, const char* end) {
  // Longer whole numbers may not fit, which makes the record malformed. The nanoseconds of our time begin with a 1.
  constexpr std::ptrdiff_t kMostDigits = 19;
  const char* digits = at + (*at == '-' ? 1 : 0);
  const char* stop = pastDigits(digits, end);
  const std::ptrdiff_t count = stop - digits;
  if (count == 0 || (*digits == '0' && count > 1) || count + (*digits == '9' ? 1 : 0) > kMostDigits) return nullptr;
  const bool isWhole = *stop != '.';
  if (!isWhole) {
    const char* fraction = stop + 1;
    stop = pastDigits(fraction, end);
    if (stop == fraction) return nullptr;
  }
  if (step.column == nullptr) return stop;
  const std::string_view text(at, stop);
  const Type type = step.column->type;
  std::int64_t word = 0;
  if (!isWhole) {
    double real = 0;
    if (!readShortDecimal(at, text.size(), '.', real)) real = parseReal(text).value_or(0);
    word = std::bit_cast<std::int64_t>(real);
    if (type != Type::Double) return appendRealTime(step, real) ? stop : nullptr;
  } else if (type == Type::Timestamp) {
    if (!step.times->readCount(at, text.size(), word)) return nullptr;
  } else {
    if (!isNumeric(type) || !readSignedDigits(at, text.size(), word)) return nullptr;
    if (type == Type::Double) word = std::bit_cast<std::int64_t>(static_cast<double>(word));
  }
  step.column->appendInteger(word);
  return stop;
}

const char* JsonLayouts::readWord(const Step& step, const char* at) {
  const std::string_view text(at, 5);
  const bool isNull = text.starts_with("null");
  if (!isNull && !text.starts_with("true") && text != "false") return nullptr;
  if (step.column != nullptr) {
    if (isNull ? step.isTime : step.column->type != Type::Boolean) return nullptr;
    step.column->appendValue(isNull ? Value() : Value(*at == 't'));
  }
  return at + (*at == 'f' ? 5 : 4);
}

const char* JsonLayouts::readRecord(Layout& layout, const char* at, const char* end) {
  const Step* last = &layout.steps.back();
  for (Step* step = layout.steps.data();; ++step) {
    const std::size_t size = step->before.size();
    if (end - at < static_cast<std::ptrdiff_t>(size)) return nullptr;
    const std::uint64_t differences = ((loadWord<std::uint64_t>(at) ^ step->words[0]) & step->masks[0]) |
                                      ((loadWord<std::uint64_t>(at + 8) ^ step->words[1]) & step->masks[1]);
    if (differences != 0 || (size > sizeof step->words && step->before != std::string_view(at, size))) return nullptr;
    at += size;
    if (step == last) return at;
    at = *at == '"' ? readString(*step, at, end) : *at <= '9' ? readNumber(*step, at, end) : readWord(*step, at);
    if (at == nullptr) return nullptr;
  }
}

std::size_t JsonLayouts::read(std::string_view bytes, std::size_t at, std::size_t stop) {
  for (auto layout = layouts_.begin(); at < stop && layout != layouts_.end();) {
    const char* next =
        readRecord(*layout, bytes.data() + at, bytes.data() + std::min(bytes.size(), at + kMaxRecordBytes));
    if (next == nullptr) {
      for (const Step& step : (layout++)->steps) {
        if (step.column != nullptr && step.column->size() > out_.rows) step.column->truncate(out_.rows);
      }
      continue;
    }
    for (Column* column : layout->absent) column->appendNull();
    ++out_.rows;
    ++credit_;
    out_.lines += layout->lines;
    at = next - bytes.data();
    if (layout != layouts_.begin()) std::iter_swap(layout, layouts_.begin());
    layout = layouts_.begin();
  }
  return at;
}

}  // namespace nostos
