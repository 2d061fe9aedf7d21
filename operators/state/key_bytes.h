// A key as bytes that sort as its values do.
//
// A null is one zero byte. A value is a one, then its big-endian word, or its text with each zero byte followed by a
// one and two zero bytes at the end.
#pragma once

#include <string>

#include "nostos/column.h"

namespace nostos {

/// Such a key needs no bytes.
inline bool isOneNumber(std::size_t parts, Type first) { return parts == 1 && first != Type::String; }

void encodePart(const Column& column, std::size_t row, Buffer<char>& to);
/// As encodePart for each row and column, where no text has a zero byte.
void encodePlainRows(std::span<const Column* const> columns, std::size_t rows, Column& to);
/// As encodePart, into a string. Says whether the text stands in it unchanged.
bool encodeText(const Column& column, std::size_t row, std::string& to);

/// Takes one part off the bytes, and appends it unless `to` is null.
void decodePart(std::string_view& bytes, Type type, Column* to);
void appendSortableWord(std::uint64_t word, Column& to);

std::uint64_t hashOf(std::string_view bytes);

}  // namespace nostos
