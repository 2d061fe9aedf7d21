#include "apps/service/hosted_query.h"

#include <fmt/format.h>

#include <algorithm>

#include "apps/nostos/plan_options.h"
#include "apps/service/http.h"
#include "nostos/aggregate.h"
#include "nostos/function.h"
#include "operators/catalogue/names.h"
#include "operators/text/printable.h"

namespace nostos {
namespace {

/// Each keeps some megabytes of recent rows.
constexpr std::size_t kMostNamedStreams = 1'000;

std::string freeName(const HostedQueries& queries, const std::string& wanted) {
  std::string name = wanted;
  for (int number = 2; findQuery(queries, name) != nullptr; ++number) name = fmt::format("{}_{}", wanted, number);
  return name;
}

/// The declarations that run: all but views which nothing uses. A live source runs anyway, for the queries to come.
std::set<const Declaration*> runningIn(const Script& script, bool paced) {
  Roots roots;
  for (const Declaration& declaration : script.declarations) {
    const PlanNodePtr& node = declaration.stream.node;
    if (!declaration.isView || (node->source && (paced || node->source->isLive()))) roots.push_back(node);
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
std::vector<Part> partsOf(const Script& script) {
  const auto stemOf = [](const std::string& path) { return std::filesystem::path(path).stem().string(); };
  std::vector<Part> parts;
  for (std::size_t index = 0; index < script.queries.size(); ++index) {
    Part sources{script.queries[index]};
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

/// With a directory, a result is also written there.
void addRoots(HostedQuery& query, const Stream& stream, bool isResult, const PlanOptions& options) {
  Roots& roots = query.plan.roots;
  if (stream.node->outputs.empty()) return roots.push_back(stream.node);
  const bool written = isResult && !options.outputDirectory.empty();
  if (written) {
    const ResultFormat format = options.format.value_or(ResultFormat::Csv);
    roots.push_back(std::make_shared<const PlanNode>(
        resultSinks({stream}, options.outputDirectory, format, options.style, true)[0]));
  }
  for (const ShownStream& shown : shownStreamsOf(stream, isResult)) {
    const RecentRowsPtr& rows = query.streams.emplace_back(std::make_shared<RecentRows>(shown));
    roots.push_back(tapOf(shown, shown.isResult && !written ? "RESULT" : kTapKind, query.name(),
                          [rows](const Batch& batch, bool finished) { rows->append(batch, finished); }));
  }
}

/// Finds the other queries whose streams it reads by name, and what `nostos check` would warn of.
void review(HostedQuery& query, const HostedQueries& others) {
  Roots roots = query.plan.roots;
  for (const Stream& stream : query.declared) roots.push_back(stream.node);
  std::set<std::pair<const PlanNode*, std::string>> named;
  for (const PlanNodePtr& node : nodesInOrder(roots)) {
    for (const Stream& input : node->inputs) named.emplace(input.node.get(), input.name);
  }
  for (const HostedQuery& other : others) {
    for (const Stream& stream : other.declared) {
      const auto isAlias = [&](const Stream& own) { return own.node == stream.node; };
      if (named.contains({stream.node.get(), stream.name}) || std::ranges::any_of(query.declared, isAlias))
        query.reads.insert(other.name());
    }
  }
  query.warnings = growthWarnings(query.plan.roots);
}

/// The built-in catalogue, with every call passing through the sandbox first.
Catalogue confinedCatalogue(const Sandbox& sandbox, const std::vector<Stream>& known) {
  static const Catalogue kBuiltin = Catalogue::builtin();
  Catalogue catalogue;
  for (const auto& entry : kBuiltin.functions()) catalogue.add(*entry.second);
  for (const auto& entry : kBuiltin.aggregates()) catalogue.add(*entry.second);
  for (const auto& entry : kBuiltin.operators()) {
    OperatorSpec confined = *entry.second;
    confined.bind = [&, spec = entry.second](Call call) {
      sandbox.confine(*spec, call);
      const auto isItsInput = [&](const Stream& stream) { return stream.node == call.inputs[0].node; };
      if (spec->name == "HEARTBEAT" && std::ranges::any_of(known, isItsInput))
        call.fail(
            "HEARTBEAT changes a source for all its readers, so it belongs in the query that declares the source");
      return spec->bind(call);
    };
    catalogue.add(std::move(confined));
  }
  return catalogue;
}

void checkNameIsFree(const Stream& stream, const HostedQueries& others) {
  for (const HostedQuery& other : others) {
    if (std::ranges::any_of(other.declared, [&](const Stream& each) { return sameName(each.name, stream.name); })) {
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
  throw Refusal(Status::NotFound, unknownName("query", excerpt(name), names));
}

HostedQueries compileOwnQueries(const PlanOptions& options, Sandbox& sandbox) {
  // Whoever could write these could run anything at the next start.
  const auto protect = [&](const std::string& path, const Place& /*place*/) {
    sandbox.readOnly.push_back(std::filesystem::weakly_canonical(std::filesystem::absolute(path)));
    return path;
  };
  std::vector<ScriptFile> files;
  files.reserve(options.files.size());
  for (const std::string& path : options.files) files.push_back(readScriptFile(protect(path, {})));
  const Script script =
      compileScript(files, {.defines = definesOf(options), .locateInclude = protect}, Catalogue::builtin());
  for (const std::string& warning : script.warnings) fmt::print(stderr, "warning: {}\n", warning);
  const std::set<const Declaration*> running = runningIn(script, options.speed > 0);

  HostedQueries queries;
  std::set<std::string> names;
  for (const auto& [written, declarations] : partsOf(script)) {
    HostedQuery query{.plan = {.name = freeName(queries, written.name), .optimizer = {written.rewrite, written.share}}};
    for (const Declaration* declaration : declarations) {
      Stream stream = declaration->stream;
      if (!declaration->isSink()) query.declared.push_back(stream);
      if (!names.insert(lowerCase(stream.name)).second) stream.name = query.name() + "." + stream.name;
      if (running.contains(declaration)) addRoots(query, stream, declaration->isResult(), options);
    }

    review(query, queries);
    queries.push_back(std::move(query));
  }
  return queries;
}

HostedQuery compileSubmission(Submission submission, const HostedQueries& others, const Sandbox& sandbox, bool paced) {
  ScriptOptions scope{.locateInclude = [&](const std::string& path, const Place& place) {
    return sandbox.locate(path, Sandbox::Use::Read, place);
  }};
  for (const HostedQuery& other : others)
    scope.known.insert(scope.known.end(), other.declared.begin(), other.declared.end());
  scope.queryName = submission.name;
  const Catalogue catalogue = confinedCatalogue(sandbox, scope.known);
  const Script script = compileScript({{submission.path(), submission.plan}}, scope, catalogue);
  if (script.declarations.empty()) throw PlanError({}, "the plan is empty; name a stream, as in hot = SELECT(...)");
  if (scope.known.size() + script.declarations.size() > kMostNamedStreams)
    throw PlanError({}, fmt::format("a server may have at most {} named streams", kMostNamedStreams));

  for (const ScriptQuery& part : script.queries) {
    if (submission.name.empty()) submission.name = part.name;
  }
  if (submission.name.empty()) submission.name = freeName(others, script.declarations.back().stream.name);
  HostedQuery query{.plan = {.name = submission.name, .optimizer = queryPlanOf(script).optimizer, .guest = true},
                    .submission = submission};
  const std::set<const Declaration*> running = runningIn(script, paced);
  std::set<std::string> names;
  for (const Declaration& declaration : script.declarations) {
    const Stream& stream = declaration.stream;
    if (!names.insert(lowerCase(stream.name)).second)
      throw PlanError(stream.node->place, fmt::format("this plan already has a stream called '{}'", stream.name));
    checkNameIsFree(stream, others);
    if (!declaration.isSink()) query.declared.push_back(stream);
    if (running.contains(&declaration)) addRoots(query, stream, declaration.isResult(), {});
  }
  review(query, others);
  query.warnings.insert(query.warnings.begin(), script.warnings.begin(), script.warnings.end());
  return query;
}

}  // namespace nostos
