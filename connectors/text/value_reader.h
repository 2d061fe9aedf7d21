// One value's text as a value of its column's type.
#pragma once

#include "connectors/text/time_reader.h"

namespace nostos {

struct ValueReader {
  TimeReader times{};
  bool decimalPoint = true;
  bool decimalComma = false;
  /// The types were guessed from the first rows, so a mismatch may be the guess's fault.
  bool typesInferred = false;

  /// Appends the value, or null for blank text in a column that is no String. On a mismatch it appends nothing.
  bool append(Column& column, std::string_view text, Mismatch& mismatch) const;
  std::optional<double> real(std::string_view text) const;
};

/// "a whole number", for messages.
std::string_view expectedOf(Type type);

/// Finds the narrowest type that holds every value of a column without loss.
class TypeGuess {
 public:
  void see(std::string_view text, const ValueReader& values);
  void see(Type type);
  Type type() const { return type_.value_or(Type::String); }

 private:
  std::optional<Type> type_;
};

}  // namespace nostos
