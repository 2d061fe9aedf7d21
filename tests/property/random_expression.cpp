#include "tests/property/random_expression.h"

#include <fmt/format.h>

namespace nostos::naive {
namespace {

Term constantTerm(std::string text, const Value& value) {
  return {std::move(text), [value](const Values&) { return value; }};
}

Term randomConstant(Dice& dice, Type type) {
  const std::int64_t number = dice.between(-1, 4);
  const std::string letter(1, static_cast<char>('a' + dice.below(3)));
  switch (type) {
    case Type::Boolean: return constantTerm(number > 0 ? "true" : "false", number > 0);
    case Type::Double: return constantTerm(fmt::format("{}.5", number + 1), static_cast<double>(number) + 1.5);
    case Type::String: return constantTerm("\"" + letter + "\"", letter);
    case Type::Timestamp: return constantTerm(fmt::format("toTimestamp({})", number), Timestamp{number * kMillisecond});
    default: return constantTerm(std::to_string(number), number);
  }
}

Term randomLeaf(Dice& dice, const Schema& schema, Type type) {
  Columns fitting;
  for (std::size_t column = 0; column < schema.size(); ++column) {
    if (schema[column].type == type) fitting.push_back(column);
  }
  return fitting.empty() || dice.oneIn(6) ? randomConstant(dice, type)
                                          : columnTerm(schema, fitting[dice.below(fitting.size())]);
}

/// Null gives null.
Term applied(std::string_view format, const Term& operand, const std::function<Value(const Value&)>& function) {
  return {fmt::format(fmt::runtime(format), operand.text), [formula = operand.value, function](const Values& values) {
            const Value value = formula(values);
            return isNull(value) ? value : function(value);
          }};
}

Term chosen(std::string text, const Predicate& takesFirst, const Term& first, const Term& second) {
  return {std::move(text), [takesFirst, a = first.value, b = second.value](const Values& values) {
            return takesFirst(values) ? a(values) : b(values);
          }};
}

Term randomCondition(Dice& dice, const Schema& schema, int depth) {
  const Type type = dice.oneOf({Type::Long, Type::Long, Type::Double, Type::String, Type::Timestamp});
  const std::size_t form = dice.below(depth > 0 ? 9 : 6);
  const Term left = randomTerm(dice, schema, form < 6 ? type : Type::Boolean, depth - 1);
  if (form == 5) {
    return {fmt::format("isNull({})", left.text),
            [left](const Values& values) { return Value(isNull(left.value(values))); }};
  }
  if (form == 8) return applied("(NOT {})", left, [](const Value& value) { return !std::get<bool>(value); });
  if (form > 5) return combined(left, form == 6 ? "AND" : "OR", randomTerm(dice, schema, Type::Boolean, depth - 1));
  const Type rightType = type != Type::String && dice.oneIn(4) ? Type::Long : type;
  const Term right = dice.oneIn(2) ? randomConstant(dice, rightType) : randomTerm(dice, schema, rightType, depth - 1);
  return combined(left, dice.oneOf({"=", "!=", "!=", "<", "<=", ">", ">="}), right);
}

}  // namespace

Value applyOperation(const Value& left, const std::string& operation, const Value& right) {
  if (operation == "AND" || operation == "OR") {
    const Value deciding = operation == "OR";
    return left == deciding || right == deciding ? deciding : isNull(left) ? left : right;
  }
  if (isNull(left) || isNull(right)) return {};
  if (operation == "+" || operation == "-") {
    const double sum = operation == "+" ? numberOf(left) + numberOf(right) : numberOf(left) - numberOf(right);
    if (std::holds_alternative<double>(left)) return sum;
    const auto whole = static_cast<std::int64_t>(sum);
    return std::holds_alternative<Timestamp>(left) ? Value(Timestamp{whole * kMillisecond}) : Value(whole);
  }
  const std::partial_ordering order =
      std::holds_alternative<std::string>(left) ? left <=> right : numberOf(left) <=> numberOf(right);
  if (operation == "!=") return std::is_neq(order);
  return operation.find(std::is_lt(order) ? '<' : std::is_gt(order) ? '>' : '=') != std::string::npos;
}

Term columnTerm(const Schema& schema, std::size_t column) {
  return {schema[column].name, [column](const Values& values) { return values[column]; }};
}

Term combined(const Term& left, const std::string& operation, const Term& right) {
  return {fmt::format("({} {} {})", left.text, operation, right.text),
          [a = left.value, operation, b = right.value](const Values& values) {
            return applyOperation(a(values), operation, b(values));
          }};
}

Term randomTerm(Dice& dice, const Schema& schema, Type type, int depth) {
  if (type == Type::Boolean) return dice.oneIn(25) ? randomConstant(dice, type) : randomCondition(dice, schema, depth);
  if (depth <= 0 || dice.oneIn(2)) return randomLeaf(dice, schema, type);
  const std::size_t form = dice.below(5);
  const Term first = randomTerm(dice, schema, type, depth - 1);
  if (form < 2 || type == Type::String) {
    const Term second = randomTerm(dice, schema, type, depth - 1);
    if (form % 2 == 0) {
      const auto hasFirst = [first](const Values& values) { return !isNull(first.value(values)); };
      return chosen(fmt::format("coalesce({}, {})", first.text, second.text), hasFirst, first, second);
    }
    const Term condition = randomTerm(dice, schema, Type::Boolean, depth - 1);
    return chosen(fmt::format("eif({}, {}, {})", condition.text, first.text, second.text), condition.holds(), first,
                  second);
  }
  if (form == 2 && type == Type::Long)
    return applied("({} % 3)", first, [](const Value& value) { return std::get<std::int64_t>(value) % 3; });
  if (form == 2 && type == Type::Double)
    return applied("({} / 3)", first, [](const Value& value) { return numberOf(value) / 3; });
  const Term second = randomTerm(dice, schema, type == Type::Double ? type : Type::Long, depth - 1);
  return combined(first, dice.oneOf({"+", "-"}), second);
}

}  // namespace nostos::naive
