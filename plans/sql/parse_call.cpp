// Calls of functions, with DISTINCT, ORDER BY, FILTER and OVER.
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "plans/sql/function_names.h"
#include "plans/sql/parser.h"

namespace nostos::sql {
namespace {

class CallParser {
 public:
  CallParser(Parser& parser, Select& select)
      : parser_(parser),
        tokens_(parser.tokens),
        select_(select),
        name_(tokens_.takeName("a function")),
        key_(lowerCase(name_.text)),
        isOwnName_(isListed(key_, parser.builder.catalogue())) {}

  Syntax parse() {
    readArguments();
    if (parser_.inPattern && is({"prev", "next", "first", "last", "classifier", "match_number", "countrows"})) {
      return applied(Syntax::Kind::Function, key_, name_.place, std::move(arguments_));
    }
    if (!isOwnName_ && is({"time_bucket", "time_bucket_gapfill"})) parser_.wantsFinal = true;
    if (!isOwnName_ && is({"time_bucket_gapfill"})) return gapFilledBucket();
    if (!isOwnName_ && is({"locf", "interpolate"}) && arguments_.size() == 1)
      return functionCall(key_, name_.place, arguments_[0]);
    if (tokens_.at("OVER") && is({"row_number", "rank", "dense_rank", "lag", "lead", "first_value", "last_value",
                                  "first", "last", "percent_rank", "cume_dist", "ntile", "nth_value"})) {
      readWindow();
      return windowFunction();
    }
    if (!isOwnName_ && is({"row_number", "rank", "dense_rank", "lag", "lead", "percent_rank", "cume_dist", "ntile"})) {
      tokens_.failExpecting("OVER");
    }
    return withClausesOfAggregate();
  }

 private:
  bool is(std::initializer_list<std::string_view> names) const { return std::ranges::count(names, key_) > 0; }
  Syntax value(Value constant) const { return constantAt(name_.place, std::move(constant)); }
  Syntax apply(const char* name, Syntax left, Syntax right) const {
    return binary(name, name_.place, std::move(left), std::move(right));
  }

  /// Nostos has no function under these names, so a host has added it.
  bool isHostsName() const {
    return is({"greatest", "least", "substr", "first", "last"}) &&
           parser_.builder.catalogue().functions().contains(key_);
  }

  void readNullTreatment() {
    if (!tokens_.acceptBoth("RESPECT", "NULLS") && tokens_.acceptBoth("IGNORE", "NULLS")) skipsNulls_ = true;
  }

  /// TimescaleDB names its optional arguments, whose types tell them apart as well.
  void skipArgumentName() {
    if (!key_.starts_with("time_bucket") || !tokens_.followedBy("=")) return;
    for (int token = 0; token < 2; ++token) tokens_.take();
    tokens_.expect(">");
  }

  void readArguments() {
    tokens_.expect("(");
    isDistinct_ = tokens_.accept("DISTINCT");
    const bool countsRows = !isDistinct_ && key_ == "count" && tokens_.accept("*");
    for (std::size_t terms = 0; !countsRows && (terms > 0 || !tokens_.at(")"));) {
      skipArgumentName();
      terms += arguments_.emplace_back(parseValue(parser_, select_)).terms;
      if (terms > kMostExpressionTerms) {
        throw PlanError(name_.place, fmt::format("an expression may have at most {} terms", kMostExpressionTerms));
      }
      if (!tokens_.accept(",") && !(key_ == "substring" && (tokens_.accept("FROM") || tokens_.accept("FOR")))) break;
    }
    if (parser_.inPattern && key_ == "count" && tokens_.acceptBoth(".", "*")) key_ = "countrows";
    if (tokens_.acceptBoth("ORDER", "BY")) order_ = parseOrder(parser_, select_);
    readNullTreatment();
    if (!tokens_.accept(")")) tokens_.failAtClause("',' or ')'");
    readNullTreatment();
    if (tokens_.acceptBoth("WITHIN", "GROUP")) readWithinGroup();
  }

  void readWithinGroup() {
    for (const char* token : {"(", "ORDER", "BY"}) tokens_.expect(token);
    order_ = parseOrder(parser_, select_);
    tokens_.expect(")");
    if (!is({"percentile_cont", "percentile_disc", "mode"})) return;
    if (order_.size() != 1 || order_[0].descending)
      refuse(name_.place, "this order in WITHIN GROUP", "order by one value, ascending");
    arguments_.insert(arguments_.begin(), std::move(order_[0].value));
    order_.clear();
  }

  Syntax gapFilledBucket() {
    if (select_.gapFilling || arguments_.size() < 2 || arguments_.size() > 5) {
      const bool isRepeat = select_.gapFilling && arguments_.size() >= 2 &&
                            sameSyntax(arguments_[0], select_.gapFilling->arguments[0]) &&
                            sameSyntax(arguments_[1], select_.gapFilling->arguments[1]);
      if (isRepeat) return timeBucketCall(name_.place, select_.gapFilling->arguments);
      throw PlanError(name_.place, "a SELECT may have one time_bucket_gapfill(size, time, zone?, start?, finish?)");
    }
    GapFilling filling{name_.place, std::move(arguments_)};
    std::vector<Syntax>& given = filling.arguments;
    if (given.size() >= 4) {
      filling.from = given[given.size() - 2];
      filling.until = given.back();
      given.resize(given.size() - 2);
    }
    select_.gapFilling = filling;
    return timeBucketCall(name_.place, given);
  }

  Syntax withClausesOfAggregate() {
    const bool isDuckdbs = !isHostsName() && hasTwoMeanings(key_, arguments_.size()) && parser_.takesDuckdbMeaning();
    Syntax plain;
    try {
      plain = (isDuckdbs ? duckdbCall : namedCall)(name_, std::move(arguments_), parser_.builder);
    } catch (const PlanError& error) {
      if (!parser_.notesLacks() || parser_.inPattern) throw;
      parser_.lacks->push_back(error);
      // An aggregate stands in, since any clause may follow that.
      plain = aggregateCall("max", name_.place, {value(0)});
    }
    // The arguments of a scalar function may hold aggregates of their own.
    const bool aggregates =
        isAggregate(plain) || (isDuckdbs && is({"first", "last"})) ||
        (!isOwnName_ && is({"string_agg", "listagg", "group_concat", "var_pop", "stddev_pop", "covar_pop"}));
    if (!aggregates) {
      if (isDistinct_ || !order_.empty())
        throw PlanError(name_.place,
                        fmt::format("only an aggregate function takes {}", isDistinct_ ? "DISTINCT" : "ORDER BY"));
      if (tokens_.at("OVER")) throw PlanError(tokens_.place(), "only an aggregate or a window function takes OVER");
      return plain;
    }
    if (parser_.inPattern) return inMatch(plain);
    std::optional<Syntax> filter;
    if (tokens_.acceptBoth("FILTER", "(")) {
      tokens_.expect("WHERE");
      filter = parseValue(parser_, select_);
      tokens_.expect(")");
    }
    if (tokens_.at("OVER")) readWindow();
    return replaceParts(plain, [&](const Syntax& part) {
      return isAggregate(part) ? std::optional(completed(part, filter)) : std::nullopt;
    });
  }

  Syntax inMatch(const Syntax& aggregate) const {
    if (!is({"count", "sum", "avg", "min", "max"}) || isDistinct_) {
      refuse(name_.place, "this aggregate in MATCH_RECOGNIZE",
             "COUNT, SUM, AVG, MIN and MAX work there, without DISTINCT");
    }
    return applied(Syntax::Kind::Function, key_, name_.place, aggregate.arguments);
  }

  Syntax completed(Syntax aggregate, const std::optional<Syntax>& filter) {
    std::vector<Syntax>& parts = aggregate.arguments;
    if (!order_.empty()) applyOrder(aggregate);
    if (filter) {
      // Aggregates skip nulls, so FILTER makes the other rows' values null.
      if (parts.empty()) parts.push_back(value(1));
      const bool endsInConstant = aggregate.name == "EWMA" || aggregate.name == "QUANTILE_DISC";
      Syntax& nulled = endsInConstant ? parts.front() : parts.back();
      nulled = functionCall("eif", filter->place, *filter, std::move(nulled), value({}));
    }
    if (!window_)
      return applied(isDistinct_ ? Syntax::Kind::DistinctAggregate : aggregate.kind, aggregate.name, aggregate.place,
                     std::move(parts));
    if (isDistinct_ && aggregate.name != "COUNT") refuse(name_.place, "DISTINCT with OVER", "only COUNT takes both");
    return over(isDistinct_ ? "COUNT_DISTINCT" : aggregate.name, std::move(parts), *window_);
  }

  /// The order matters to only a few aggregates, and to those of a series it is always that of the rows.
  void applyOrder(Syntax& aggregate) const {
    std::vector<Syntax> keys;
    keys.reserve(order_.size());
    for (const OrderItem& item : order_)
      keys.push_back(functionCall("sortKey", name_.place, item.value, value(item.descending), value(item.nullsFirst)));
    Syntax key = applied(Syntax::Kind::Function, "concat", name_.place, std::move(keys));
    if (aggregate.name == "CONCAT_SORTED") {
      aggregate.arguments.back() = std::move(key);
    } else if (aggregate.name == "FIRST" || aggregate.name == "LAST") {
      aggregate.name = aggregate.name == "FIRST" ? "ARG_MIN" : "ARG_MAX";
      aggregate.arguments.push_back(std::move(key));
    } else if (is({"increase", "rate", "ewma", "integral"})) {
      refuse(name_.place, fmt::format("ORDER BY in {}", name_.text), "it takes its rows in order of time");
    }
  }

  void readWindow() {
    tokens_.expect("OVER");
    window_ = parseOver(parser_, select_);
    parser_.wantsFinal = true;
  }

  Syntax over(const std::string& function, std::vector<Syntax> arguments, OverClause window) {
    Syntax call = applied(Syntax::Kind::Over, function, name_.place, std::move(arguments));
    call.constant = std::ssize(select_.overs);
    parser_.builder.countTerms(window.partition.size() + window.order.size(), name_.place);
    select_.overs.push_back(std::move(window));
    return call;
  }

  OverClause withFrame(const char* kind, const char* from, const char* to) const {
    OverClause window = *window_;
    window.frame = listLiteral(
        {textLiteral(kind, name_.place), textLiteral(from, name_.place), textLiteral(to, name_.place)}, name_.place);
    return window;
  }

  void expectArguments(std::size_t fewest, std::size_t most) const {
    if (arguments_.size() >= fewest && arguments_.size() <= most) return;
    throw PlanError(name_.place,
                    fmt::format("too {} arguments for {}", arguments_.size() < fewest ? "few" : "many", name_.text));
  }

  Syntax windowFunction() {
    if (is({"nth_value"})) refuse(name_.place, "nth_value", "use first_value, last_value, lag or lead");
    if (isDistinct_ || !order_.empty())
      refuse(name_.place, fmt::format("DISTINCT or ORDER BY within {}", name_.text), "put the order after OVER");
    if (is({"lag", "lead"})) return shift();
    const std::size_t wanted = is({"row_number", "rank", "dense_rank", "percent_rank", "cume_dist"}) ? 0 : 1;
    expectArguments(wanted, wanted);
    if (is({"row_number", "rank", "dense_rank"})) return over(absl::AsciiStrToUpper(key_), {}, *window_);
    if (is({"percent_rank", "cume_dist", "ntile"})) return share();
    const char* edge = key_.starts_with("first") ? "FIRST" : "LAST";
    Syntax nearest = over(edge, arguments_, *window_);
    if (skipsNulls_) return nearest;
    Syntax isNull =
        over(edge, {functionCall("isNull", name_.place, repeated(arguments_[0], parser_.builder))}, *window_);
    return functionCall("eif", name_.place, std::move(isNull), value({}), std::move(nearest));
  }

  Syntax shift() {
    expectArguments(1, 3);
    std::int64_t rows = 1;
    if (arguments_.size() > 1) {
      const auto* given = std::get_if<std::int64_t>(&arguments_[1].constant);
      if (given == nullptr || arguments_[1].kind != Syntax::Kind::Constant)
        throw PlanError(arguments_[1].place, "expected a constant number of rows");
      rows = *given;
      arguments_.erase(arguments_.begin() + 1);
    }
    if (skipsNulls_ && rows == 1 && key_ == "lag") {
      // This form keeps no rows, however many nulls there are.
      arguments_[0] = over("LAST", {arguments_[0]}, withFrame("rows", "unbounded", "-1"));
      return applied(Syntax::Kind::Function, "coalesce", name_.place, std::move(arguments_));
    }
    window_->shift = {numberLiteral(std::to_string(rows), name_.place)};
    if (skipsNulls_) window_->shift.push_back(textLiteral("ignore_nulls", name_.place));
    return over(absl::AsciiStrToUpper(key_), std::move(arguments_), *window_);
  }

  /// Those that set a row's place against the size of its partition.
  Syntax share() {
    const Place& place = name_.place;
    const auto size = [&] { return over("COUNT", {}, withFrame("rows", "unbounded", "unbounded")); };
    const auto less = [&](Syntax number) { return apply("-", std::move(number), value(1)); };
    if (is({"cume_dist"})) return apply("/", over("COUNT", {}, withFrame("range", "unbounded", "0")), size());
    if (is({"percent_rank"}))
      return apply("/", less(over("RANK", {}, *window_)), functionCall("max", place, less(size()), value(1)));
    // The first `size % tiles` tiles have one row more than the others.
    const auto before = [&] { return less(over("ROW_NUMBER", {}, *window_)); };
    const auto small = [&] { return functionCall("div", place, size(), repeated(arguments_[0], parser_.builder)); };
    Syntax ifLarge = functionCall("div", place, before(), apply("+", small(), value(1)));
    Syntax ifSmall = functionCall("div", place, apply("-", before(), apply("%", size(), arguments_[0])),
                                  functionCall("max", place, small(), value(1)));
    return apply("+", functionCall("max", place, std::move(ifLarge), std::move(ifSmall)), value(1));
  }

  Parser& parser_;
  SqlTokens& tokens_;
  Select& select_;
  Name name_;
  std::string key_;
  bool isOwnName_;
  std::vector<Syntax> arguments_;
  std::vector<OrderItem> order_;
  bool isDistinct_ = false;
  bool skipsNulls_ = false;
  std::optional<OverClause> window_;
};

}  // namespace

Syntax parseCall(Parser& parser, Select& select) { return CallParser(parser, select).parse(); }

}  // namespace nostos::sql
