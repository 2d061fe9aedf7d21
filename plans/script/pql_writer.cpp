#include "plans/script/pql_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "nostos/text.h"
#include "operators/expressions/syntax_text.h"
#include "operators/expressions/tokens.h"

namespace nostos {
namespace {

/// Leaves room for the lists among a call's parameters.
constexpr std::size_t kDeepestCall = kDeepestNesting - 10;

std::string directives(const ScriptQuery& query, const ScriptQuery& before, bool isFirst) {
  std::string text;
  if (query.rewrite != before.rewrite) text += fmt::format("#DOREWRITE {}\n", query.rewrite);
  if (query.share != before.share) text += fmt::format("#DOQUERYSHARING {}\n", query.share);
  if (!query.name.empty()) text += fmt::format("#QNAME {}\n", query.name);
  return isFirst ? text : "\n" + text + "#QUERY\n";
}

bool losesMeaningAsText(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::Interval || syntax.name == kDiffers ||
         std::ranges::any_of(syntax.arguments, losesMeaningAsText);
}

Literal spelledOut(Literal value) {
  if (value.syntax && losesMeaningAsText(*value.syntax)) value.text = Text(syntaxText(*value.syntax), value.place);
  for (Literal& item : value.items) item = spelledOut(std::move(item));
  return value;
}

class PqlWriter {
 public:
  std::string text(const Script& script);

 private:
  struct Written {
    std::size_t readers = 0;
    /// Of the statement that it got because it could not be nested.
    std::string name{};
  };

  void noteRead(const Stream& stream);
  void writeStatement(const std::string& name, bool isView, const Stream& stream);
  std::string streamText(const Stream& stream, std::size_t depth);
  std::string valueText(std::string_view name, const Literal& value, const PlanNode& node);

  std::map<PlanNodePtr, Written> calls_;
  /// By lower-case name.
  std::set<std::string> taken_;
  std::map<std::string, std::size_t> portOfName_;
  std::size_t steps_ = 0;
  std::size_t secrets_ = 0;
  std::string text_;
};

void PqlWriter::noteRead(const Stream& stream) {
  taken_.insert(lowerCase(stream.name));
  if (!stream.name.empty() || ++calls_[stream.node].readers > 1) return;
  for (const Stream& input : stream.node->written->inputs) noteRead(input);
}

std::string PqlWriter::text(const Script& script) {
  for (const Declaration& declaration : script.declarations) taken_.insert(lowerCase(declaration.stream.name));
  for (const Stream& definition : script.definitions) noteRead(definition);
  const ScriptQuery start;
  const ScriptQuery* current = &start;
  for (std::size_t i = 0; i < script.declarations.size(); ++i) {
    const Declaration& declaration = script.declarations[i];
    const ScriptQuery& query = script.queries[declaration.query];
    if (&query != current) text_ += directives(query, *current, i == 0);
    current = &query;
    writeStatement(declaration.stream.name, declaration.isView, script.definitions[i]);
  }
  if (secrets_ == 0) return text_;
  return "/// What may be secret is left out. Give it with -D SECRET_1=value and so on.\n" + text_;
}

void PqlWriter::writeStatement(const std::string& name, bool isView, const Stream& stream) {
  const std::string value = streamText(stream, 0);
  text_ += fmt::format("{} {} {}\n", name, isView ? ":=" : "=", value);
  portOfName_[lowerCase(name)] = stream.port;
}

std::string PqlWriter::streamText(const Stream& stream, std::size_t depth) {
  const bool namesPort = stream.name.empty() ? stream.port == 0 : stream.port == portOfName_[lowerCase(stream.name)];
  const std::string port = namesPort ? "" : fmt::format("{}:", stream.port);
  if (!stream.name.empty()) return port + stream.name;

  Written& written = calls_.at(stream.node);
  if (written.readers > 1 || depth == kDeepestCall) {
    written.readers = 1;
    std::string name;
    while (name.empty() || taken_.contains(name)) name = fmt::format("step{}", ++steps_);
    writeStatement(name, true, Stream::of(stream.node));
    written.name = name;
  }
  if (!written.name.empty()) return port + written.name;

  std::vector<std::string> parts;
  parts.reserve(stream.node->written->arguments.size());
  for (const Argument& argument : stream.node->written->arguments) {
    parts.push_back(
        fmt::format("{}={}", argument.name, valueText(argument.name, spelledOut(argument.value), *stream.node)));
  }
  if (!parts.empty()) parts = {fmt::format("{{{}}}", fmt::join(parts, ", "))};
  std::string text = fmt::format("{}{}({}", port, stream.node->written->kind, fmt::join(parts, ""));
  for (const Stream& input : stream.node->written->inputs) {
    const std::string inner = streamText(input, depth + 1);
    const bool isFirst = text.ends_with('(');
    text += isFirst ? "" : ",";
    text += inner.ends_with(')') ? "\n" + std::string(2 * (depth + 1), ' ') : isFirst ? "" : " ";
    text += inner;
  }
  return text + ")";
}

std::string PqlWriter::valueText(std::string_view name, const Literal& value, const PlanNode& node) {
  // A source's or sink's detail shows each value that it conceals with dots at its end.
  if (node.detail.find("...'") == std::string::npos || node.makeOperator) return value.toString();
  if (!sameName(name, "options")) {
    const bool isConcealed = !sameName(name, "name") && node.detail.find(value.toString()) == std::string::npos;
    return isConcealed ? fmt::format("'${{SECRET_{}}}'", ++secrets_) : value.toString();
  }
  std::vector<std::string> entries;
  for (const Literal& entry : value.asList()) {
    const Literal& key = entry.items[0];
    entries.push_back(fmt::format("[{}, {}]", key.toString(), valueText(key.asString(), entry.items[1], node)));
  }
  return fmt::format("[{}]", fmt::join(entries, ", "));
}

}  // namespace

std::string pqlOf(const Script& script) { return PqlWriter().text(script); }

}  // namespace nostos
