// The values of one column of a batch.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "nostos/buffer.h"
#include "nostos/types.h"

namespace nostos {

class Archive;

/// Positions of rows in a batch.
using Selection = Buffer<std::uint32_t>;

/// Every row has one 64-bit word: the number itself (0 or 1 for a Boolean, nanoseconds for a Timestamp), the bits of
/// a Double, or where a String ends in `chars`. A column is filled by one thread and is constant once shared.
struct Column {
  explicit Column(Type columnType = Type::Long) : type(columnType) {}

  Type type;
  Buffer<std::int64_t> words;
  /// Empty if no row is null, else 0 or 1 for every row. A null number's word is arbitrary.
  Buffer<std::uint8_t> nulls;
  Buffer<char> chars;

  std::size_t size() const { return words.size(); }
  bool hasNulls() const { return !nulls.empty(); }
  bool isNull(std::size_t row) const { return hasNulls() && nulls[row] != 0; }
  std::int64_t integer(std::size_t row) const { return words[row]; }
  double real(std::size_t row) const { return std::bit_cast<double>(words[row]); }
  std::string_view text(std::size_t row) const {
    const std::int64_t from = row == 0 ? 0 : words[row - 1];
    return {chars.data() + from, static_cast<std::size_t>(words[row] - from)};
  }
  Value value(std::size_t row) const;

  void appendInteger(std::int64_t value) {
    words.push_back(value);
    if (hasNulls()) nulls.push_back(0);
  }
  void appendReal(double value) { appendInteger(std::bit_cast<std::int64_t>(value)); }
  void appendText(std::string_view value) {
    chars.append(value.data(), value.size());
    appendInteger(static_cast<std::int64_t>(chars.size()));
  }
  void appendNull();
  /// Takes an integer for a Double too. Throws UsageError for any other mismatch.
  void appendValue(const Value& value);
  void appendRow(const Column& from, std::size_t row) {
    if (from.isNull(row)) return appendNull();
    if (type == Type::String) return appendText(from.text(row));
    appendInteger(from.words[row]);
  }
  void appendRange(const Column& from, std::size_t begin, std::size_t end);
  void appendRows(const Column& from, std::span<const std::uint32_t> rows);

  /// Makes an existing row null.
  void setNull(std::size_t row);
  /// Keeps the first `rows` rows, and the memory.
  void truncate(std::size_t rows);

  void persist(Archive& archive);
};

using ColumnPtr = std::shared_ptr<const Column>;

inline ColumnPtr share(Column&& column) { return std::make_shared<const Column>(std::move(column)); }

}  // namespace nostos
