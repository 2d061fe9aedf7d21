// CSV whose quote is another character.
#pragma once

#include "nostos/format.h"

namespace nostos {

std::shared_ptr<const InputFormat> withQuote(char quote, std::shared_ptr<const InputFormat> csv);

}  // namespace nostos
