// Everything that Nostos throws.
#pragma once

#include <stdexcept>

namespace nostos {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Input that cannot be read as the plan declares it.
class DataError : public Error {
 public:
  using Error::Error;
};

/// A file, socket or broker failed.
class IoError : public Error {
 public:
  using Error::Error;
};

/// Operator state passed the memory limit.
class LimitError : public Error {
 public:
  using Error::Error;
};

/// A wrong argument or a call at the wrong time.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace nostos
