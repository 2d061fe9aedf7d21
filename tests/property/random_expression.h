// Random expressions, each as text for the engine and as a function of one row for the reference.
#pragma once

#include "tests/property/dice.h"
#include "tests/property/naive_operators.h"

namespace nostos::naive {

struct Term {
  std::string text;
  Formula value;

  Predicate holds() const {
    return [formula = value](const Values& values) { return formula(values) == Value(true); };
  }
};

Term columnTerm(const Schema& schema, std::size_t column);
/// `operation` is a comparison, +, -, AND or OR.
Term combined(const Term& left, const std::string& operation, const Term& right);
Value applyOperation(const Value& left, const std::string& operation, const Value& right);
Term randomTerm(Dice& dice, const Schema& schema, Type type, int depth);

}  // namespace nostos::naive
