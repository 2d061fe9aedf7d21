// Tries the plan's filter on the rows that a decoder has half read, so that it need not build the texts of the rest.
#pragma once

#include "nostos/evaluator.h"
#include "nostos/format.h"

namespace nostos {

class SlabFilter {
 public:
  explicit SlabFilter(const Decoded& out);

  bool maySpare(std::size_t column) const {
    return out_.columns[column].type == Type::String && read_[column] == nullptr;
  }
  /// Among that many rows after the finished ones. Null if so many pass that reading all is quicker.
  const Selection* fewThatPass(std::size_t rows);

 private:
  const Decoded& out_;
  Evaluator evaluator_;
  std::vector<Column> copies_;
  /// By position in the schema.
  std::vector<const Column*> read_;
  std::size_t slabsToSkip_ = 0;
};

}  // namespace nostos
