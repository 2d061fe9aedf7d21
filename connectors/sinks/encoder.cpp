#include <fmt/format.h>

#include "nostos/format.h"

namespace nostos {

std::string Encoder::join(std::span<const std::string_view> messages) const {
  if (contentType() == "application/json") return fmt::format("[{}]", fmt::join(messages, ","));
  return fmt::format("{}{}\n", header(), fmt::join(messages, "\n"));
}

}  // namespace nostos
