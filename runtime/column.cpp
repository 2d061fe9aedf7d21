#include "nostos/column.h"

#include <string>

#include "nostos/archive.h"
#include "nostos/error.h"

namespace nostos {

Value Column::value(std::size_t row) const {
  if (isNull(row)) return {};
  switch (type) {
    case Type::Boolean: return integer(row) != 0;
    case Type::Double: return real(row);
    case Type::String: return std::string(text(row));
    case Type::Timestamp: return Timestamp{integer(row)};
    default: return integer(row);
  }
}

void Column::appendNull() {
  nulls.resize(size(), 0);
  nulls.push_back(1);
  words.push_back(static_cast<std::int64_t>(chars.size()));
}

void Column::appendValue(const Value& value) {
  if (std::holds_alternative<std::monostate>(value)) return appendNull();
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    if (isIntegral(type)) return appendInteger(*number);
    if (type == Type::Double) return appendReal(static_cast<double>(*number));
  }
  if (const auto* flag = std::get_if<bool>(&value); flag && type == Type::Boolean) return appendInteger(*flag ? 1 : 0);
  if (const auto* number = std::get_if<double>(&value); number && type == Type::Double) return appendReal(*number);
  if (const auto* text = std::get_if<std::string>(&value); text && type == Type::String) return appendText(*text);
  if (const auto* time = std::get_if<Timestamp>(&value); time && type == Type::Timestamp) {
    return appendInteger(time->nanoseconds);
  }
  throw UsageError("expected a value of type " + std::string(typeName(type)));
}

void Column::appendRange(const Column& from, std::size_t begin, std::size_t end) {
  if (begin == end) return;
  const std::size_t before = size();
  words.append(from.words.data() + begin, end - begin);
  if (type == Type::String) {
    const std::int64_t first = begin == 0 ? 0 : from.words[begin - 1];
    const std::int64_t moved = static_cast<std::int64_t>(chars.size()) - first;
    chars.append(from.chars.data() + first, static_cast<std::size_t>(from.words[end - 1] - first));
    for (std::size_t row = before; row < size(); ++row) words[row] += moved;
  }
  if (from.hasNulls()) {
    nulls.resize(before, 0);
    nulls.append(from.nulls.data() + begin, end - begin);
  } else if (hasNulls()) {
    nulls.resize(size(), 0);
  }
}

void Column::appendRows(const Column& from, std::span<const std::uint32_t> rows) {
  const std::size_t before = size();
  words.resize(before + rows.size());
  std::int64_t* __restrict out = words.data() + before;
  if (type == Type::String) {
    constexpr std::size_t kShort = 32;
    std::size_t end = chars.size();
    for (const std::uint32_t row : rows) *out++ = static_cast<std::int64_t>(end += from.text(row).size());
    chars.reserve(end + kShort);
    char* to = chars.end();
    for (const std::uint32_t row : rows) {
      const std::string_view value = from.text(row);
      // A copy of a fixed size needs no call and no branch on the size.
      if (value.size() <= kShort && from.chars.end() - value.data() >= std::ptrdiff_t{kShort}) {
        std::memcpy(to, value.data(), kShort);
      } else {
        value.copy(to, value.size());
      }
      to += value.size();
    }
    chars.resize(end);
  } else {
    const std::int64_t* in = from.words.data();
    // The column may well have come from main memory, or from another core.
    constexpr std::size_t kAhead = 96;
    constexpr std::size_t kStep = 2;
    std::size_t at = 0;
    for (; at + kAhead < rows.size(); at += kStep) {
      __builtin_prefetch(in + rows[at + kAhead]);
      for (std::size_t i = at; i < at + kStep; ++i) out[i] = in[rows[i]];
    }
    for (; at < rows.size(); ++at) out[at] = in[rows[at]];
  }
  if (!from.hasNulls() && !hasNulls()) return;
  nulls.resize(size(), 0);
  if (!from.hasNulls()) return;
  for (std::size_t i = 0; i < rows.size(); ++i) nulls[before + i] = from.nulls[rows[i]];
}

void Column::setNull(std::size_t row) {
  nulls.resize(size(), 0);
  nulls[row] = 1;
}

void Column::truncate(std::size_t rows) {
  words.resize(rows);
  if (hasNulls()) nulls.resize(rows);
  if (type == Type::String) chars.resize(rows == 0 ? 0 : static_cast<std::size_t>(words[rows - 1]));
}

void Column::persist(Archive& archive) { archive(type, words, nulls, chars); }

}  // namespace nostos
