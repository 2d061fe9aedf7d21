#include "operators/patterns/row_regex.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "operators/expressions/tokens.h"

namespace nostos {
namespace {

constexpr std::size_t kMostRegexSteps = 4000;

/// A step takes a row, or forks, or if it has one way only jumps. Distances are relative, so pieces can be copied.
struct RegexStep {
  std::optional<std::size_t> variable;
  std::vector<std::ptrdiff_t> ways{};
};
using RegexCode = std::vector<RegexStep>;

class RegexReader {
 public:
  explicit RegexReader(const Text& text) : tokens_(text, Language::Sql) {}

  RowRegex read() {
    code_ = alternatives();
    if (!tokens_.at(Token::Kind::End)) tokens_.failExpecting("a variable, a quantifier or '|'");
    regex_.states.emplace_back();
    stateOf_.resize(code_.size());
    for (std::size_t at = 0; at < code_.size(); ++at) {
      if (!code_[at].variable) continue;
      stateOf_[at] = static_cast<std::uint32_t>(regex_.states.size());
      regex_.states.push_back({*code_[at].variable});
    }
    regex_.states[0].next = statesFrom(0);
    for (std::size_t at = 0; at < code_.size(); ++at) {
      if (code_[at].variable) regex_.states[stateOf_[at]].next = statesFrom(at + 1);
    }
    return std::move(regex_);
  }

 private:
  void append(RegexCode& code, const RegexCode& more) const {
    if (code.size() + more.size() > kMostRegexSteps) {
      throw PlanError(
          tokens_.place(),
          fmt::format("a pattern may have at most {} steps, with those that quantifiers repeat", kMostRegexSteps));
    }
    code.insert(code.end(), more.begin(), more.end());
  }

  RegexCode alternatives() {
    RegexCode code = sequence();
    while (tokens_.accept("|")) {
      const RegexCode other = sequence();
      code.insert(code.begin(), {{}, {1, std::ssize(code) + 2}});
      code.push_back({{}, {std::ssize(other) + 1}});
      append(code, other);
    }
    return code;
  }

  RegexCode sequence() {
    RegexCode code;
    do {
      append(code, quantified(primary()));
    } while (tokens_.at("(") || tokens_.at(Token::Kind::Word) || tokens_.at(Token::Kind::String));
    return code;
  }

  RegexCode primary() {
    const Place place = tokens_.place();
    if (tokens_.accept("(")) {
      const Tokens::Nesting nesting(tokens_);
      RegexCode inner = alternatives();
      tokens_.expect(")");
      return inner;
    }
    if (tokens_.at("PERMUTE") && tokens_.followedBy("("))
      throw PlanError(place, "PERMUTE is not supported; write each order, with | between them");
    const std::string name = tokens_.at(Token::Kind::String) ? tokens_.unquoted(tokens_.take()).str()
                                                             : tokens_.takeWord("a variable or '('");
    std::vector<std::string>& known = regex_.variables;
    const std::size_t variable =
        std::ranges::find_if(known, [&](const auto& each) { return sameName(each, name); }) - known.begin();
    if (variable == RowRegex::kMostVariables)
      throw PlanError(place, fmt::format("a pattern may have at most {} variables", variable));
    if (variable == known.size()) known.push_back(name);
    return {{variable}};
  }

  std::optional<std::size_t> count() {
    std::size_t value = 0;
    if (!tokens_.at(Token::Kind::Number)) return std::nullopt;
    if (!absl::SimpleAtoi(std::string(tokens_.spelling(tokens_.next())), &value) || value > kMostRegexSteps) {
      tokens_.failExpecting(fmt::format("a whole number up to {}", kMostRegexSteps));
    }
    tokens_.take();
    return value;
  }

  RegexCode quantified(const RegexCode& body) {
    const Place place = tokens_.place();
    std::size_t least = 0;
    std::optional<std::size_t> most;
    if (tokens_.accept("{")) {
      most = count();
      least = most.value_or(0);
      if (tokens_.accept(",")) most = count();
      tokens_.expect("}");
      if (most && *most < least) throw PlanError(place, "the first number must not be above the second");
    } else if (tokens_.accept("+")) {
      least = 1;
    } else if (tokens_.accept("?")) {
      most = 1;
    } else if (!tokens_.accept("*")) {
      return body;
    }
    const bool isReluctant = tokens_.accept("?");
    const auto fork = [&](std::ptrdiff_t skip) {
      return RegexStep{{}, {isReluctant ? skip : 1, isReluctant ? 1 : skip}};
    };
    RegexCode code;
    for (std::size_t i = 0; i < least; ++i) append(code, body);
    for (std::size_t left = most ? *most - least : 1; left > 0; --left) {
      code.push_back(fork(most ? static_cast<std::ptrdiff_t>(left * (body.size() + 1)) : std::ssize(body) + 2));
      append(code, body);
    }
    if (!most) code.push_back({{}, {-std::ssize(body) - 1}});
    return code;
  }

  std::vector<std::uint32_t> statesFrom(std::size_t start) const {
    std::vector<std::uint32_t> states;
    std::vector<bool> seen(code_.size());
    for (std::vector<std::size_t> pending{start}; !pending.empty();) {
      const std::size_t at = pending.back();
      pending.pop_back();
      if (at == code_.size()) {
        states.push_back(RowRegex::kEnd);
        break;
      }
      if (seen[at]) continue;
      seen[at] = true;
      if (code_[at].variable) states.push_back(stateOf_[at]);
      for (auto way = code_[at].ways.rbegin(); way != code_[at].ways.rend(); ++way) pending.push_back(at + *way);
    }
    return states;
  }

  Tokens tokens_;
  RegexCode code_;
  std::vector<std::uint32_t> stateOf_;
  RowRegex regex_;
};

}  // namespace

RowRegex compileRowRegex(const Text& pattern) { return RegexReader(pattern).read(); }

}  // namespace nostos
