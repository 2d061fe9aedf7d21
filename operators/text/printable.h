// Bytes from outside, made safe to show.
#pragma once

#include <string>
#include <string_view>

#include "nostos/text.h"

namespace nostos {

/// Escapes control characters and bytes that are not UTF-8, so that a terminal shows them and does not obey them.
void appendPrintable(std::string& out, std::string_view text);
/// Without the spaces and tabs around it.
std::string_view trimmed(std::string_view text);

}  // namespace nostos
