// Date and time in two columns, for any format.
#pragma once

#include "nostos/format.h"

namespace nostos {

/// `inner` decodes both columns as text. The time column then gets the instant that they spell with a space between.
std::shared_ptr<const InputFormat> withJoinedTime(std::shared_ptr<const InputFormat> inner, std::size_t dateColumn,
                                                  std::size_t timeColumn, TimeReader times);

}  // namespace nostos
