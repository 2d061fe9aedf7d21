#include "apps/service/hosted_query.h"

#include <fmt/format.h>

#include <algorithm>

#include "apps/common/messages.h"
#include "apps/common/source_files.h"
#include "nostos/text.h"

namespace nostos {
namespace {

/// Each keeps some megabytes of recent rows.
constexpr std::size_t kMostNamedStreams = 1'000;

std::string freeName(const HostedQueries& queries, const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; findQuery(queries, name) != nullptr; ++number) name = fmt::format("{}_{}", wanted, number);
  return name;
}

/// As SQL declares with `realTimeDelay`: a HEARTBEAT on a source that has no name of its own.
bool isSourceWithClock(const PlanNode& node, const PreparedQuery& script) {
  return node.clock && std::ranges::none_of(script.declarations, [&](const Declaration& each) {
           return each.stream.node == node.inputs[0].node;
         });
}

/// The declarations that run: all but views which nothing uses. A live source runs anyway, for the queries to come.
std::set<const Declaration*> runningIn(const PreparedQuery& script, bool paced) {
  std::vector<PlanNodePtr> roots;
  for (const Declaration& declaration : script.declarations) {
    const PlanNodePtr& node = declaration.stream.node;
    const PlanNode& origin = isSourceWithClock(*node, script) ? *node->inputs[0].node : *node;
    if (!declaration.isView || (origin.source && paced) || isLiveSource(origin)) roots.push_back(node);
  }
  const std::vector<PlanNodePtr> used = nodesInOrder(roots);
  const std::set<PlanNodePtr> lookup(used.begin(), used.end());
  std::set<const Declaration*> running;
  for (const Declaration& declaration : script.declarations) {
    if (lookup.contains(declaration.stream.node)) running.insert(&declaration);
  }
  return running;
}

struct Part {
  ScriptQuery query;
  std::vector<const Declaration*> declarations{};
};

/// The script's queries, named after their files if need be. Source views from an included file make a part of their
/// own, so that the first query to include them can be paused or removed like the others.
std::vector<Part> partsOf(const PreparedQuery& script) {
  const auto stemOf = [](const std::string& path) { return std::filesystem::path(path).stem().string(); };
  std::vector<Part> parts;
  for (std::size_t index = 0; index < script.parts.size(); ++index) {
    Part sources{script.parts[index]};
    Part rest = sources;
    if (rest.query.name.empty()) rest.query.name = stemOf(rest.query.path);
    for (const Declaration& declaration : script.declarations) {
      if (declaration.query != index) continue;
      const PlanNode& node = *declaration.stream.node;
      const bool isIncluded = declaration.isView && node.source && node.place.file->path != rest.query.path;
      if (isIncluded) sources.query.name = stemOf(node.place.file->path);
      (isIncluded ? sources : rest).declarations.push_back(&declaration);
    }
    for (Part* part : {&sources, &rest}) {
      if (!part->declarations.empty()) parts.push_back(std::move(*part));
    }
  }
  return parts;
}

bool looksTheSame(const ShownStream& was, const ShownStream& is) {
  const auto sameColumn = [](const Field& a, const Field& b) { return a.name == b.name && a.type == b.type; };
  const auto traits = [](const ShownStream& shown) {
    return std::tuple(shown.name, shown.isResult, shown.fit, shown.keysOfReadings, shown.info.unit,
                      shown.info.ends.endless(), shown.info.ends.open);
  };
  return traits(was) == traits(is) && std::ranges::equal(was.info.schema, is.info.schema, sameColumn);
}

RecentRowsPtr rowsFor(ShownStream shown, const HostedQuery* earlier) {
  if (earlier == nullptr || !earlier->status.failure.empty()) return std::make_shared<RecentRows>(std::move(shown));
  for (const RecentRowsPtr& rows : earlier->streams) {
    if (rows->stream().name != shown.name || rows->since(0, 0).finished) continue;
    if (looksTheSame(rows->stream(), shown)) return rows;
    shown.isReshaped = true;
  }
  return std::make_shared<RecentRows>(std::move(shown));
}

/// With a directory, a result is also written there.
void addSinks(CompiledQuery& query, const Stream& stream, bool isResult, const std::string& directory,
              const HostedQuery* earlier) {
  if (stream.node->outputs.empty()) return query.plan.sinks.push_back(stream.node);
  const bool written = isResult && !directory.empty();
  if (written) query.plan.write({stream}, {.directory = directory, .live = true});
  const std::vector<ShownStream> all = shownStreamsOf(stream, isResult);
  std::vector<RecentRowsPtr>& streams = query.hosted.streams;
  const std::size_t first = streams.size();
  for (const ShownStream& shown : all) streams.push_back(rowsFor(shown, earlier));
  for (std::size_t index = 0; index < all.size(); ++index) {
    const ShownStream& shown = all[index];
    if (shown.alert) query.hosted.alerts.emplace(shown.name, *shown.alert);
    const auto take = [rows = streams[first + index], readings = shown.alert ? streams.back() : nullptr](
                          const Batch& batch, bool finished) {
      if (readings) readings->appendChanges(batch);
      rows->append(batch, finished);
    };
    Tap tap{shown.tapped, take, shown.columns, shown.name,
            std::string(shown.isResult && !written ? "RESULT" : Tap::kKind)};
    if (index == 0 && !isResult) tap.isFollowed = [rows = streams[first]] { return rows->isFollowed(); };
    query.plan.tap(std::move(tap));
  }
}

std::string definitionOf(const PreparedQuery& plan) {
  std::string text;
  std::map<PlanNodePtr, std::size_t> positions;
  for (const PlanNodePtr& node : nodesInOrder(plan.sinks)) {
    positions.emplace(node, positions.size());
    text += fmt::format("\n{} {} {} {}", node->kind, node->label, node->detail, node->identity);
    for (const Stream& input : node->inputs) text += fmt::format(" {}:{}", positions.at(input.node), input.port);
  }
  return text;
}

void refuseInput(const OperatorSpec& spec, const Call& call) {
  if (spec.name == "INPUT") call.fail(kInputNeedsHost);
}

void checkNameIsFree(const Stream& stream, const HostedQueries& others) {
  for (const HostedQuery& other : others) {
    if (std::ranges::any_of(other.declared, [&](const std::string& each) { return sameName(each, stream.name); })) {
      throw PlanError(stream.node->place, fmt::format("the query '{}' already has a stream called '{}'",
                                                      excerpt(other.name()), stream.name));
    }
  }
}

}  // namespace

const HostedQuery* findQuery(const HostedQueries& queries, const std::string& name) {
  const auto found = std::ranges::find(queries, name, &HostedQuery::name);
  return found == queries.end() ? nullptr : &*found;
}

const HostedQuery& requireQuery(const HostedQueries& queries, const std::string& name) {
  if (const HostedQuery* found = findQuery(queries, name)) return *found;
  std::vector<std::string> names;
  for (const HostedQuery& query : queries) names.push_back(query.name());
  throw ChangeRefused(ChangeRefused::Why::UnknownQuery, unknownName("query", excerpt(name), names));
}

Query textOf(const Submission& submission, const Sandbox& sandbox) {
  const Policy confined{
      [&](const OperatorSpec& spec, Call& call) {
        refuseInput(spec, call);
        sandbox.confine(spec, call);
      },
      [&](const std::string& path, const Place& place) { return sandbox.locate(path, Sandbox::Use::Read, place); }};
  return {.name = submission.name,
          .plan = submission.plan,
          .path = "<plan>." + submission.language,
          .namesResults = true,
          .resultNames = submission.resultNames,
          .policy = confined};
}

std::vector<CompiledQuery> QueryCompiler::ownQueries(const HostedQueries& before) const {
  // Whoever could write these could run anything at the next start.
  const auto protect = [&](const std::string& path, const Place& /*place*/) {
    sandbox.protect(path);
    return path;
  };
  for (const std::string& path : options.files) protect(path, {});
  Query text = queryOf(options);
  text.policy = {refuseInput, protect};
  std::vector<PreparedQuery> replaced;
  for (const HostedQuery& query : before) replaced.push_back({.name = query.name()});
  const PreparedQuery script = prepareWithFiles(engine, text, options, replaced);
  for (const std::string& warning : script.warnings) tell("warning: {}\n", warning);
  const std::set<const Declaration*> running = runningIn(script, options.speed > 0);

  std::vector<CompiledQuery> queries;
  HostedQueries named;
  std::set<std::string> streamNames;
  for (const auto& [written, declarations] : partsOf(script)) {
    const std::string name = named.emplace_back(HostedQuery{{freeName(named, written.name)}}).name();
    CompiledQuery& query = queries.emplace_back(CompiledQuery{
        {{name}},
        {.name = name, .files = script.files, .rewrite = written.rewrite, .share = written.share, .viewsStay = false}});
    for (const Declaration* declaration : declarations) {
      query.plan.declarations.push_back(*declaration);
      Stream stream = declaration->stream;
      if (!declaration->isSink()) query.hosted.declared.push_back(stream.name);
      if (!streamNames.insert(lowerCase(stream.name)).second) stream.name = name + "." + stream.name;
      if (running.contains(declaration))
        addSinks(query, stream, declaration->isResult(), options.outputDirectory, findQuery(before, name));
    }
    if (!anyLive(query.plan.sinks)) query.hosted.definition = definitionOf(query.plan);
  }
  return queries;
}

CompiledQuery QueryCompiler::submitted(Submission submission, const HostedQueries& all,
                                       const std::vector<PreparedQuery>& edited) const {
  const HostedQuery* earlier = findQuery(all, submission.name);
  HostedQueries others = all;
  std::erase_if(others, [&](const HostedQuery& other) { return other.name() == submission.name; });
  CompiledQuery query{.plan = engine.prepare(textOf(submission, sandbox), edited)};
  PreparedQuery& plan = query.plan;
  if (plan.declarations.empty()) throw PlanError({}, "the plan is empty; name a stream, as in hot = SELECT(...)");
  std::size_t streams = plan.declarations.size();
  for (const HostedQuery& other : others) streams += other.declared.size();
  if (streams > kMostNamedStreams)
    throw PlanError({}, fmt::format("a server may have at most {} named streams", kMostNamedStreams));

  if (plan.name.empty()) plan.name = freeName(others, plan.declarations.back().stream.name);
  plan.secondary = true;
  plan.viewsStay = false;
  plan.sinks.clear();
  submission.name = plan.name;
  submission.resultNames = plan.resultNames;
  query.hosted = {.status = {plan.name}, .submission = submission, .warnings = plan.warnings};
  const std::set<const Declaration*> running = runningIn(plan, options.speed > 0);
  std::set<std::string> names;
  for (const Declaration& declaration : plan.declarations) {
    const Stream& stream = declaration.stream;
    if (!names.insert(lowerCase(stream.name)).second)
      throw PlanError(stream.node->place, fmt::format("this plan already has a stream called '{}'", stream.name));
    checkNameIsFree(stream, others);
    if (!declaration.isSink()) query.hosted.declared.push_back(stream.name);
    if (running.contains(&declaration))
      addSinks(query, stream, declaration.isResult(), submission.writesResults ? options.outputDirectory : "", earlier);
  }
  return query;
}

}  // namespace nostos
