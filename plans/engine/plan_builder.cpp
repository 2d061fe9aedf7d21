#include "nostos/plan_builder.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "nostos/call.h"
#include "nostos/text.h"
#include "operators/text/time_text.h"

namespace nostos {
namespace {

std::string identifier(const std::string& name) {
  const auto isPart = [](char character) { return absl::ascii_isalnum(character) || character == '_'; };
  if (name.empty() || absl::ascii_isdigit(name[0]) || !std::ranges::all_of(name, isPart)) {
    throw UsageError(fmt::format("'{}' is not a name: use letters, digits and underscores", name));
  }
  return name;
}

}  // namespace

Setting::Setting(std::string_view text) : pql_(Literal{.text = Text(text, {})}.toString()) {}

Setting::Setting(double number) : Setting(fmt::format("{}", number)) {}

Setting Setting::list(const std::vector<Setting>& items) {
  Setting list;
  for (const Setting& item : items) list.pql_ += (list.pql_.empty() ? "" : ", ") + item.pql_;
  list.pql_ = "[" + list.pql_ + "]";
  return list;
}

std::string constant(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value))
    return '"' + absl::StrReplaceAll(*text, {{"\\", "\\\\"}, {"\"", "\\\""}}) + '"';
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* number = std::get_if<std::int64_t>(&value)) return fmt::format("({})", *number);
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("toDouble(\"{}\")", *number);
  if (const auto* time = std::get_if<Timestamp>(&value)) return constant(isoTimeText(time->nanoseconds));
  return "null";
}

/// One without an operator stands for a stream of an earlier query.
struct StreamBuilder::Statement {
  std::string name;
  std::string op;
  std::vector<std::string> settings;
  /// Each is a statement and a port.
  std::vector<std::pair<std::size_t, std::size_t>> inputs;
};

StreamBuilder StreamBuilder::add(const Statements& statements, const std::string& op, const Settings& settings,
                                 const std::vector<StreamBuilder>& inputs) {
  Statement statement{fmt::format("{}_{}", lowerCase(op), statements->size() + 1), identifier(op)};
  for (const auto& [name, value] : settings) statement.settings.push_back(identifier(name) + "=" + value.pql());
  for (const StreamBuilder& input : inputs) {
    if (input.statements_ != statements) throw UsageError("the streams belong to different plans");
    statement.inputs.emplace_back(input.index_, input.port_);
  }
  statements->push_back(std::move(statement));
  return {statements, statements->size() - 1};
}

StreamBuilder StreamBuilder::apply(const std::string& op, const Settings& settings,
                                   const std::vector<StreamBuilder>& more) const {
  std::vector<StreamBuilder> inputs{*this};
  inputs.insert(inputs.end(), more.begin(), more.end());
  return add(statements_, op, settings, inputs);
}

StreamBuilder StreamBuilder::select(const std::string& predicate) const {
  return apply("SELECT", {{"predicate", predicate}});
}

StreamBuilder StreamBuilder::project(const Names& columns) const { return apply("PROJECT", {{"attributes", columns}}); }

StreamBuilder StreamBuilder::map(const std::vector<Computed>& columns, bool keepInput) const {
  std::vector<Setting> entries;
  entries.reserve(columns.size());
  for (const Computed& column : columns) entries.push_back(Setting::list({column.expression, column.name}));
  return apply("MAP", {{"expressions", Setting::list(entries)}, {"keepInput", keepInput}});
}

StreamBuilder StreamBuilder::slidingWindow(std::chrono::nanoseconds size) const {
  return apply("TIMEWINDOW", {{"size", size}});
}

StreamBuilder StreamBuilder::tumblingWindow(std::chrono::nanoseconds size) const {
  return apply("TIMEWINDOW", {{"size", size}, {"slide", size}});
}

StreamBuilder StreamBuilder::lastRows(std::size_t count, const Names& partition) const {
  return apply("ELEMENTWINDOW", {{"size", count}, {"partition", partition}});
}

StreamBuilder StreamBuilder::aggregate(const std::vector<Aggregated>& functions, const Names& groupBy) const {
  std::vector<Setting> entries;
  entries.reserve(functions.size());
  for (const Aggregated& entry : functions)
    entries.push_back(Setting::list({entry.function, entry.column, entry.name}));
  return apply("AGGREGATE", {{"aggregations", Setting::list(entries)}, {"group_by", groupBy}});
}

StreamBuilder StreamBuilder::join(const StreamBuilder& right, const std::string& predicate) const {
  return apply("JOIN", {{"predicate", predicate}}, {right});
}

StreamBuilder StreamBuilder::timeout(std::chrono::nanoseconds after, const Names& groupBy) const {
  return apply("TIMEOUT", {{"after", after}, {"group_by", groupBy}});
}

StreamBuilder StreamBuilder::port(std::size_t port) const {
  StreamBuilder other = *this;
  other.port_ = port;
  return other;
}

StreamBuilder StreamBuilder::named(const std::string& name) const {
  if (port_ != 0 || (*statements_)[index_].op.empty()) return apply("RENAME").named(name);
  (*statements_)[index_].name = identifier(name);
  return *this;
}

PlanBuilder::PlanBuilder() : statements_(std::make_shared<std::vector<StreamBuilder::Statement>>()) {}

StreamBuilder PlanBuilder::input(const std::string& name, const Schema& schema, const std::string& time,
                                 Settings settings) const {
  std::vector<Setting> columns;
  for (const Field& field : schema) columns.push_back(Setting::list({field.name, typeName(field.type)}));
  settings.emplace_back("schema", Setting::list(columns));
  settings.emplace_back("source", name);
  if (!time.empty()) settings.emplace_back("time", time);
  return source("INPUT", settings).named(name);
}

StreamBuilder PlanBuilder::source(const std::string& op, const Settings& settings) const {
  return StreamBuilder::add(statements_, op, settings, {});
}

StreamBuilder PlanBuilder::stream(const std::string& name) const {
  statements_->push_back({identifier(name)});
  return {statements_, statements_->size() - 1};
}

std::string PlanBuilder::text() const {
  std::string script;
  for (const StreamBuilder::Statement& statement : *statements_) {
    if (statement.op.empty()) continue;
    script += fmt::format("{} = {}({{{}}}", statement.name, statement.op, fmt::join(statement.settings, ", "));
    for (const auto& [input, port] : statement.inputs) {
      script += fmt::format(", {}{}", port == 0 ? "" : fmt::format("{}:", port), (*statements_)[input].name);
    }
    script += ")\n";
  }
  return script;
}

}  // namespace nostos
