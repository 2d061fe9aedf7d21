// Works out the codes and tags by which a KeyTable finds a batch's rows.
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

#include "operators/state/key_bytes.h"
#include "operators/state/key_table.h"
#include "operators/state/sortable_word.h"

namespace nostos {
namespace {

constexpr std::size_t kLongestShortText = 11;
constexpr std::size_t kTextPadding = 16;

/// The first eight bytes of a short text are its code, and the other three and its length its tag. The tag is mixed
/// into the code, which alone picks the slot. `text` is padded. Null's code and tag are zero.
[[gnu::always_inline]] inline void codeText(std::string_view text, std::uint64_t& code, std::uint32_t& tag) {
  static constexpr auto kOnesThenZeros = [] {
    std::array<unsigned char, 2 * kTextPadding> bytes{};
    std::fill_n(bytes.begin(), kTextPadding, 0xFF);
    return bytes;
  }();
  if (text.size() > kLongestShortText) {
    code = hashOf(text);
    tag = kLongText;
    return;
  }
  std::array<std::uint64_t, 2> words;
  std::array<std::uint64_t, 2> masks;
  std::memcpy(words.data(), text.data(), sizeof words);
  std::memcpy(masks.data(), kOnesThenZeros.data() + kTextPadding - text.size(), sizeof masks);
  const std::uint64_t rest = (words[1] & masks[1]) | (text.size() + 1) << 24U;
  tag = static_cast<std::uint32_t>(rest);
  code = (words[0] & masks[0]) ^ rest * 0xD6E8FEB86659FD93U;
}

}  // namespace

void Keys::assignTexts(const Column& texts, std::size_t rows) {
  bytes_.truncate(0);
  bytes_.nulls.clear();
  bytes_.appendRange(texts, 0, rows);
  bytes_.chars.reserve(bytes_.chars.size() + kTextPadding);
  tags_.resize(rows);
  const char* chars = bytes_.chars.data();
  const std::int64_t* ends = bytes_.words.data();
  std::uint64_t* __restrict codes = codes_.data();
  std::uint32_t* __restrict tags = tags_.data();
  std::int64_t begin = 0;
  for (std::size_t row = 0; row < rows; begin = ends[row++])
    codeText({chars + begin, static_cast<std::size_t>(ends[row] - begin)}, codes[row], tags[row]);
  for (std::size_t row = 0; anyNull_ && row < rows; ++row) {
    if (texts.isNull(row)) codes[row] = tags[row] = 0;
  }
}

void Keys::assign(std::span<const Column* const> columns, std::size_t rows) {
  oneText_ = columns.size() == 1 && columns[0]->type == Type::String;
  oneNumber_ = columns.empty() || isOneNumber(columns.size(), columns[0]->type);
  anyNull_ = false;
  unmatchable_.clear();
  codes_.clear();
  codes_.resize(rows);
  words_ = codes_;
  flip_ = 0;
  lender_.reset();
  if (columns.empty()) return void(std::ranges::fill(codes_, 0));
  for (const Column* column : columns) {
    if (!column->hasNulls() && column->type != Type::Double) continue;
    anyNull_ = anyNull_ || column->hasNulls();
    unmatchable_.resize(rows, 0);
    for (std::size_t row = 0; row < rows; ++row) {
      if (column->type == Type::Double && std::isnan(column->real(row))) unmatchable_[row] = kNan;
      if (column->isNull(row)) unmatchable_[row] = kNull;
    }
  }
  if (oneNumber_ && unmatchable_.empty()) {
    const std::int64_t* words = columns[0]->words.data();
    std::transform(words, words + rows, codes_.data(), [](std::uint64_t word) { return word ^ kSignBit; });
  } else if (oneNumber_) {
    for (std::size_t row = 0; row < rows; ++row) codes_[row] = isWord(row) ? sortableWord(*columns[0], row) : 0;
  } else if (oneText_) {
    assignTexts(*columns[0], rows);
  } else {
    bytes_.truncate(0);
    bytes_.nulls.clear();
    const auto hasZero = [](const Column* column) {
      return std::string_view(column->chars.data(), column->chars.size()).find('\0') != std::string_view::npos;
    };
    if (std::ranges::none_of(columns, hasZero)) encodePlainRows(columns, rows, bytes_);
    for (std::size_t row = bytes_.size(); row < rows; ++row) {
      for (const Column* column : columns) encodePart(*column, row, bytes_.chars);
      bytes_.appendText({});
    }
    for (std::size_t row = 0; row < rows; ++row) codes_[row] = hashOf(bytes_.text(row));
  }
}

void Keys::assign(std::span<const ColumnPtr> columns, std::size_t rows) {
  const bool isPlainNumber = columns.size() == 1 && columns[0]->type != Type::String &&
                             columns[0]->type != Type::Double && !columns[0]->hasNulls();
  absl::InlinedVector<const Column*, 4> parts;
  for (const ColumnPtr& column : columns) parts.push_back(column.get());
  assign(parts, isPlainNumber ? 0 : rows);
  if (!isPlainNumber) return;
  lender_ = columns[0];
  words_ = {reinterpret_cast<const std::uint64_t*>(lender_->words.data()), rows};
  flip_ = kSignBit;
}

void Keys::assign(const Batch& batch, std::span<const std::size_t> columns) {
  if (batch.empty()) return;
  absl::InlinedVector<ColumnPtr, 4> parts;
  for (const std::size_t column : columns) parts.push_back(batch.columns[column]);
  assign(parts, batch.size());
}

void Keys::selectMatchable(Selection& rows) const {
  rows.resize(words_.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (unmatchable_.empty()) return;
  rows.resize(std::remove_if(rows.begin(), rows.end(), [&](std::uint32_t row) { return unmatchable(row); }) -
              rows.begin());
}

}  // namespace nostos
