// WITH and the set operations.
#include <fmt/format.h>

#include "plans/sql/shorthands.h"
#include "plans/sql/translation.h"

namespace nostos::sql {
namespace {

/// Gathers the operands of consecutive unions, so that they become one operator.
class SetOperations {
 public:
  SetOperations(const Translation& translation, Relation first, Place place)
      : translation_(translation), steps_(translation.steps), united_{std::move(first)}, place_(std::move(place)) {}

  void add(const Operand& operand, const Relation& right) {
    const std::size_t width = united_[0].stream.info.schema.size();
    if (right.stream.info.schema.size() != width) {
      throw PlanError(operand.place, fmt::format("both sides need the same number of columns, but they have {} and {}",
                                                 width, right.stream.info.schema.size()));
    }
    const bool isUnion = operand.operation == Operand::Operation::Union;
    if (!isUnion || (dropsCopies_ && operand.keepsCopies) || united_.size() == OperatorSpec::kManyInputs) finish();
    place_ = operand.place;
    if (isUnion) {
      united_.push_back(right);
      dropsCopies_ = !operand.keepsCopies;
      return;
    }
    Relation& left = united_[0];
    left.hops = hopsOf(left, right);
    if (!operand.keepsCopies) left.stream = steps_.apply("DISTINCT", place_, {}, {left.stream});
    const char* kind = operand.operation == Operand::Operation::Intersect ? "INTERSECTION" : "DIFFERENCE";
    left.stream = steps_.apply(kind, place_, {}, {left.stream, right.stream});
    if (translation_.isFinal) left.stream = steps_.finalRowsOf(left.stream, place_);
  }

  Relation finish() {
    if (united_.size() == 1) return united_[0];
    const bool hopAlike =
        std::ranges::all_of(united_, [&](const Relation& each) { return each.hops && hopsOf(each, united_[0]); });
    std::vector<Stream> inputs;
    inputs.reserve(united_.size());
    for (const Relation& each : united_) inputs.push_back(hopAlike ? each.stream : cutIntoHops(steps_, each));
    Stream all = steps_.apply("UNION", place_, {}, std::move(inputs));
    if (std::exchange(dropsCopies_, false)) all = distinctRows(translation_, all, place_);
    united_ = {{all, hopAlike ? united_[0].hops : std::nullopt}};
    return united_[0];
  }

 private:
  const Translation& translation_;
  const Steps& steps_;
  std::vector<Relation> united_;
  Place place_;
  bool dropsCopies_ = false;
};

}  // namespace

Stream distinctRows(const Translation& translation, const Stream& input, const Place& place) {
  const Steps& steps = translation.steps;
  if (!translation.takesAsEvents(input)) return steps.apply("DISTINCT", place, {}, {input});
  FieldNames fields;
  std::vector<std::string> names;
  std::vector<Syntax> all;
  std::vector<Computed> kept;
  for (const Field& field : input.info.schema) {
    all.push_back(nameAt(place, names.emplace_back(fields.claim(field.name))));
    kept.push_back({all.back(), field.name});
  }
  const std::string number = fields.claim("copy");
  const Stream numbered = withRowNumbers(steps, steps.rename(input, names, place), all, number, place);
  return steps.map(steps.filter(numbered, {binary("=", place, nameAt(place, number), constantAt(place, 1))}), kept,
                   false);
}

Stream withColumnNames(const Steps& steps, const Stream& stream, const std::vector<Name>& names) {
  if (names.empty()) return stream;
  if (names.size() != stream.info.schema.size()) {
    throw PlanError(names[0].place, fmt::format("expected {} names, one for each column that the query selects",
                                                stream.info.schema.size()));
  }
  std::vector<std::string> texts;
  texts.reserve(names.size());
  for (const Name& name : names) texts.push_back(name.text);
  return steps.rename(stream, texts, names[0].place);
}

Relation translateQuery(Translation& translation, const Query& query, std::span<const Syntax> wanted) {
  if (query.select) {
    FieldNames fields;
    Rows rows = translateFromAndWhere(translation, *query.select, fields);
    return translateSelect(translation, *query.select, fields, std::move(rows), wanted);
  }
  const std::size_t outerNames = translation.named.size();
  for (const NamedQuery& named : query.with) {
    Relation relation = translateQuery(translation, *named.query);
    relation.stream = withColumnNames(translation.steps, relation.stream, named.columns);
    translation.named.push_back({named.name.text, std::move(relation), named.columns.empty() ? named.query : nullptr});
  }
  const Operand& first = query.operands[0];
  SetOperations operations(translation, translateQuery(translation, *first.query), first.place);
  for (const Operand& operand : std::span(query.operands).subspan(1)) {
    operations.add(operand, translateQuery(translation, *operand.query));
  }
  translation.named.resize(outerNames);
  return operations.finish();
}

}  // namespace nostos::sql
