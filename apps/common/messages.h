// What the command says on standard error.
#pragma once

#include <fmt/format.h>

#include <cstdio>

namespace nostos {

/// A log that can no longer be written is no reason to stop, so this never throws for one.
template <class... Values>
void tell(fmt::format_string<Values...> format, Values&&... values) {
  const std::string text = fmt::format(format, std::forward<Values>(values)...);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace nostos
