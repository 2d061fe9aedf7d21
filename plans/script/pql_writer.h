// Prints a compiled script as PQL, whichever language it came from.
#pragma once

#include <string>

#include "plans/script/script.h"

namespace nostos {

struct WrittenCall {
  std::string kind;
  std::vector<Argument> arguments;
  /// Without their columns.
  std::vector<Stream> inputs;
};

std::string pqlOf(const Script& script);

}  // namespace nostos
