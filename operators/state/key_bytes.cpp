#include "operators/state/key_bytes.h"

#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include <algorithm>
#include <cstring>

#include "operators/state/sortable_word.h"

namespace nostos {

void appendSortableWord(std::uint64_t word, Column& to) {
  if (to.type == Type::Double) {
    to.appendReal(realOfSortable(word));
  } else {
    to.appendInteger(word ^ kSignBit);
  }
}

void encodePart(const Column& column, std::size_t row, Buffer<char>& to) {
  const bool null = column.isNull(row);
  to.push_back(null ? '\0' : '\1');
  if (null) return;
  if (column.type != Type::String) {
    const std::uint64_t word = __builtin_bswap64(sortableWord(column, row));
    return to.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  std::string_view text = column.text(row);
  for (std::size_t zero = 0; (zero = text.find('\0')) != std::string_view::npos; text.remove_prefix(zero + 1)) {
    const std::string_view piece = text.substr(0, zero + 1);
    to.append(piece.data(), piece.size());
    to.push_back('\1');
  }
  to.append(text.data(), text.size());
  to.append("\0", 2);
}

void encodePlainRows(std::span<const Column* const> columns, std::size_t rows, Column& to) {
  std::size_t most = 0;
  for (const Column* column : columns) most += rows * (1 + sizeof(std::uint64_t)) + column->chars.size();
  to.chars.resize(most);
  to.words.resize(rows);
  char* at = to.chars.data();
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Column* column : columns) {
      *at++ = column->isNull(row) ? '\0' : '\1';
      if (column->isNull(row)) continue;
      if (column->type == Type::String) {
        at += column->text(row).copy(at, std::string_view::npos);
        at = std::fill_n(at, 2, '\0');
      } else {
        const std::uint64_t word = __builtin_bswap64(sortableWord(*column, row));
        at = std::copy_n(reinterpret_cast<const char*>(&word), sizeof word, at);
      }
    }
    to.words[row] = at - to.chars.data();
  }
}

bool encodeText(const Column& column, std::size_t row, std::string& to) {
  const std::string_view text = column.text(row);
  if (column.isNull(row) || text.find('\0') != std::string_view::npos) {
    Buffer<char> bytes;
    encodePart(column, row, bytes);
    to.assign(bytes.data(), bytes.size());
    return column.isNull(row);
  }
  to.assign(text.size() + 3, '\0');
  to[0] = '\1';
  text.copy(to.data() + 1, text.size());
  return true;
}

void decodePart(std::string_view& bytes, Type type, Column* to) {
  const bool null = bytes[0] == '\0';
  bytes.remove_prefix(1);
  if (null) return to != nullptr ? to->appendNull() : void();
  if (type != Type::String) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    bytes.remove_prefix(sizeof word);
    return to != nullptr ? appendSortableWord(__builtin_bswap64(word), *to) : void();
  }
  for (bool more = true; more;) {
    const std::size_t zero = bytes.find('\0');
    more = bytes[zero + 1] != '\0';
    const std::string_view piece = bytes.substr(0, zero + (more ? 1 : 0));
    if (to != nullptr) to->chars.append(piece.data(), piece.size());
    bytes.remove_prefix(zero + 2);
  }
  if (to != nullptr) to->appendText({});
}

std::uint64_t hashOf(std::string_view bytes) { return absl::Hash<absl::string_view>()({bytes.data(), bytes.size()}); }

}  // namespace nostos
