#include "plans/script/script_builder.h"

#include <fmt/format.h>

#include <algorithm>

#include "nostos/text.h"
#include "plans/script/pql_writer.h"

namespace nostos {
namespace {

constexpr std::size_t kMostOperators = 10'000;
constexpr std::size_t kLongestChain = 1'000;
constexpr std::size_t kMostColumnsInAll = 1'000'000;
constexpr std::size_t kLongestName = 200;
constexpr std::size_t kMostTerms = 250'000;

Stream portOf(const PlanNodePtr& node, std::size_t port, const Place& place) {
  const std::size_t ports = node->outputs.size();
  if (port > 0 && port >= ports) {
    throw PlanError(place,
                    fmt::format("this {} has no output port {}; it has {}, counted from 0", node->kind, port, ports));
  }
  return Stream::of(node, port);
}

/// Whether its rows end only because later input revises them, and not because a window or a deadline says so.
bool revises(const PlanNode& node, const OperatorSpec& spec, const std::vector<Stream>& inputs) {
  const auto isRevised = [](const Stream& input) { return input.info.isRevised; };
  if (!std::ranges::all_of(inputs, [&](const Stream& input) { return isRevised(input) || input.info.ends.endless(); }))
    return false;
  if (spec.family == "Aggregates" || spec.family == "Joins and bags") return true;
  return std::ranges::any_of(inputs, isRevised) && node.endHandling != EndHandling::Consumes;
}

/// Enough to write the script out again. Columns are most of a wide plan's memory.
Stream withoutColumns(const Stream& stream) { return {stream.node, stream.port, stream.name}; }

}  // namespace

ScriptBuilder::ScriptBuilder(const ScriptOptions& options, const Catalogue& catalogue)
    : catalogue_(catalogue),
      parameters_(options.parameters),
      final_(options.final),
      keepsReleasedForms_(options.keepsReleasedForms),
      earlierResultNames_(options.resultNames) {
  for (const Stream& stream : options.known) streams_[lowerCase(stream.name)] = {stream};
}

const Value& ScriptBuilder::parameter(const std::string& name, const Place& place) const {
  std::vector<std::string> names;
  for (const auto& [given, value] : parameters_) {
    if (sameName(given, name)) return value;
    names.push_back(given);
  }
  throw PlanError(place, names.empty()
                             ? fmt::format("no value is given for ${0}; a defined name is written ${{{0}}}", name)
                             : unknownName("parameter", name, names));
}

bool ScriptBuilder::knows(const std::string& name) const {
  return streams_.contains(lowerCase(name)) || sources_.contains(lowerCase(name));
}

std::vector<std::string> ScriptBuilder::streamNames() const {
  std::vector<std::string> names;
  names.reserve(streams_.size());
  for (const auto& entry : streams_) names.push_back(streamOf(entry.second).name);
  return names;
}

std::string ScriptBuilder::nameResult(const std::string& wanted) {
  std::vector<std::string>& given = script_.resultNames;
  if (given.size() < earlierResultNames_.size()) return given.emplace_back(earlierResultNames_[given.size()]);
  std::string name = wanted.empty() || knows(wanted) ? "result" : wanted;
  while (knows(name)) name = fmt::format("result{}", ++unnamed_);
  return given.emplace_back(name);
}

Stream ScriptBuilder::read(const std::string& name, std::size_t port, const Place& place) {
  const std::string key = lowerCase(name);
  const auto& names = streams_.contains(key) ? streams_ : sources_;
  const auto found = names.find(key);
  if (found == names.end()) throw PlanError(place, unknownName("stream", name, streamNames()));
  const Stream& stream = streamOf(found->second);
  const std::optional<std::size_t> declaration = found->second.declaration;
  countColumns(stream, place);
  // SQL has no name for the source under a HEARTBEAT, so its late and malformed rows are reached through that.
  const PlanNodePtr& owner = stream.node->kind == "HEARTBEAT" ? stream.node->inputs[0].node : stream.node;
  if (port > 0) return portOf(owner, port, place).named(stream.name);
  if (declaration) script_.declarations[*declaration].consumed = true;
  return stream;
}

Stream ScriptBuilder::bind(Call call, std::size_t port) {
  const Place place = call.place;
  if (++operators_ > kMostOperators) call.fail(fmt::format("a script may have at most {} operators", kMostOperators));
  std::size_t depth = 1;
  for (const Stream& input : call.inputs) depth = std::max(depth, depthOf(input.node) + 1);
  if (depth > kLongestChain) call.fail(fmt::format("a chain may have at most {} operators", kLongestChain));
  call.final = final_ || statementIsFinal_;
  if (isMentioned) call.isMentioned = std::ref(isMentioned);
  PlanNode bound = catalogue_.bind(call);
  if (final_ && bound.sink &&
      std::ranges::any_of(call.inputs, [](const Stream& input) { return input.info.isRevised; })) {
    for (Stream& input : call.inputs) input = finalRowsOf(input, place, call.statementName);
    bound = catalogue_.bind(call);
  }
  const bool revised = revises(bound, catalogue_.findOperator(call.kind, place), call.inputs);
  for (StreamInfo& output : bound.outputs) output.isRevised = revised && !output.ends.endless();
  for (Stream& input : call.inputs) input = withoutColumns(input);
  bound.written =
      std::make_shared<const WrittenCall>(WrittenCall{call.kind, std::move(call.arguments), std::move(call.inputs)});
  const auto node = std::make_shared<const PlanNode>(std::move(bound));
  depths_[node] = depth;
  std::ranges::move(doubtfulColumnsOf(*node), std::back_inserter(doubtfulColumns_));
  for (std::size_t each = 0; each < node->outputs.size(); ++each) countColumns(Stream::of(node, each), place);
  return portOf(node, port, place);
}

Stream ScriptBuilder::finalRowsOf(const Stream& stream, const Place& place, const std::string& statement) {
  return stream.info.isRevised ? bind({catalogue_, "FINAL", place, statement, {}, {stream}}, 0) : stream;
}

Script ScriptBuilder::finish() {
  for (std::size_t i = 0; final_ && i < script_.declarations.size(); ++i) {
    Stream& stream = script_.declarations[i].stream;
    if (!script_.declarations[i].isResult() || !stream.info.isRevised) continue;
    Stream defined = stream;
    defined.name = script_.definitions[i].name;
    stream = finalRowsOf(defined, stream.node->place, stream.name).named(stream.name);
    script_.definitions[i] = {stream.node};
  }
  return std::move(script_);
}

void ScriptBuilder::declare(const std::string& name, const Place& place, const Stream& stream, bool isView) {
  if (name.size() > kLongestName) throw PlanError(place, fmt::format("a name may have at most {} bytes", kLongestName));
  if (script_.declarations.size() == kMostOperators) {
    throw PlanError(place, fmt::format("a script may have at most {} statements", kMostOperators));
  }
  const std::size_t query = script_.queries.size() - 1;
  Name& entry = streams_[lowerCase(name)];
  if (entry.declaration && script_.declarations[*entry.declaration].query == query) {
    throw PlanError(place, fmt::format("this query already has a stream called '{}'", streamOf(entry).name));
  }

  entry = {.declaration = script_.declarations.size()};
  script_.declarations.push_back({.stream = stream.named(name), .isView = isView, .query = query});
  script_.definitions.push_back(withoutColumns(stream));
  if (stream.node->source && stream.port == 0 && stream.name.empty()) sources_[lowerCase(stream.info.typeName)] = entry;
}

void ScriptBuilder::warn(const Place& place, const std::string& text) {
  constexpr std::size_t kMostWarnings = 10;
  const std::string warning = place.toString() + ": " + text;
  if (script_.warnings.size() < kMostWarnings && std::ranges::count(script_.warnings, warning) == 0)
    script_.warnings.push_back(warning);
}

void ScriptBuilder::countTerms(std::size_t terms, const Place& place) {
  terms_ += terms;
  if (terms_ <= kMostTerms) return;
  throw PlanError(place, fmt::format("a script's SQL may have at most {} terms, with those that IN, BETWEEN, CASE and "
                                     "aliases repeat",
                                     kMostTerms));
}

const Stream& ScriptBuilder::streamOf(const Name& name) const {
  return name.declaration ? script_.declarations[*name.declaration].stream : name.known;
}

std::size_t ScriptBuilder::depthOf(const PlanNodePtr& node) {
  if (const auto found = depths_.find(node); found != depths_.end()) return found->second;
  std::size_t depth = 1;
  for (const Stream& input : node->inputs) depth = std::max(depth, depthOf(input.node) + 1);
  return depths_[node] = depth;
}

void ScriptBuilder::countColumns(const Stream& stream, const Place& place) {
  const std::size_t columns = stream.info.schema.size();
  columns_ += columns;
  if (columns <= kMostColumns && columns_ <= kMostColumnsInAll) return;
  throw PlanError(place,
                  fmt::format("a stream may have at most {} columns, and a script's inputs and outputs {} in all",
                              kMostColumns, kMostColumnsInAll));
}

}  // namespace nostos
