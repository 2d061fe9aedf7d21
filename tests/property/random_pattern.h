// Random SASE+ queries over streams with the columns ts, k, v and x.
#pragma once

#include "tests/property/dice.h"
#include "tests/property/naive_pattern.h"

namespace nostos::naive {

struct RandomPattern {
  std::string query;
  Schema output;
  NaivePattern naive;
};

/// `types` names each input. `events` is their number of rows, which limits how far matches may multiply.
RandomPattern randomPattern(Dice& dice, const std::vector<std::string>& types, std::size_t events);

}  // namespace nostos::naive
