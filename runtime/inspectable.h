// An operator that can show what it holds without emitting it.
#pragma once

#include "nostos/batch.h"

namespace nostos {

class Inspectable {
 public:
  /// Called between two calls of `process`.
  virtual Batch inspect() const = 0;

 protected:
  ~Inspectable() = default;
};

}  // namespace nostos
