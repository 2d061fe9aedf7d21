// A query as it is written, as it is planned, and as it runs.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "nostos/catalogue.h"
#include "nostos/rows.h"
#include "nostos/text_style.h"

namespace nostos {

struct Estimate;
struct EstimateSettings;

struct PreparedQuery;

/// What a script from someone else may do. Each hook refuses by throwing a PlanError.
struct Policy {
  /// Sees each call of an operator before it is bound, in either language, and may change its arguments.
  std::function<void(const OperatorSpec&, Call&)> onCall{};
  /// Gives the path to read for an #INCLUDE.
  std::function<std::string(const std::string& path, const Place& place)> locateInclude{};
  /// Sees the finished plan before anything runs. It is not asked again when an edit of another query plans this anew.
  std::function<void(const PreparedQuery&)> onPlan{};
};

struct Query {
  /// Unique in its engine. By default the script's #QNAME, or else query1, query2 and so on.
  std::string name{};
  /// A script. It may read the streams that earlier queries named.
  std::string plan;
  /// Gets the results. All callbacks of an engine run on one thread of its own, so never two at once. While one is
  /// slow the others wait, and soon the sources pause. One that throws is a failure.
  std::function<void(const Rows&)> onRows{};
  /// The streams to deliver, if not the script's results.
  std::vector<std::string> outputs{};
  /// Delivers each row's end too, for which the row may have to wait.
  bool intervals = false;
  /// These win over #DEFINE.
  std::map<std::string, std::string> defines{};
  /// The script's name in messages, and where #INCLUDE and ${PLAN_DIR} start.
  std::string path = "<plan>";

  /// In place of `plan` and `path`: files that are read as one script.
  std::vector<ScriptFile> files{};
  /// As if the script began with #PARSER SQL, and with #QNAME and the name above.
  bool sql = false;
  bool namesResults = false;
  /// What PreparedQuery::resultNames was when the query was first planned, so that its streams keep their names.
  std::vector<std::string> resultNames{};
  Policy policy{};
  /// Drops the rows that later input revises, as if each SELECT ended in EMIT FINAL.
  bool final = false;
  /// The values of `$name` in SQL.
  std::map<std::string, Value> parameters{};
};

/// Reads a file, or standard input for "-". Throws PlanError if it cannot be read or is too long.
ScriptFile readScriptFile(const std::string& path);

struct Declaration {
  /// Named. For a sink it has no columns.
  Stream stream;
  /// Declared with `:=` or `::=`, so it runs only if something uses it.
  bool isView = false;
  /// Whether a later statement reads its port 0.
  bool consumed = false;
  /// The position of its part of the script.
  std::size_t query = 0;

  bool isSink() const { return stream.node->outputs.empty(); }
  bool isResult() const { return !isView && !consumed && !isSink(); }
};

/// A part of a script, as #QUERY begins one.
struct ScriptQuery {
  /// From #QNAME, or empty.
  std::string name;
  /// From #DOREWRITE and #DOQUERYSHARING.
  bool rewrite = true;
  bool share = true;
  /// The outermost file in which it stands.
  std::string path{};
};

/// Looks at a stream as it runs, and never makes it wait.
struct Tap {
  static constexpr std::string_view kKind = "TAP";

  Stream stream;
  /// Called on any thread, one call at a time, and must not block.
  std::function<void(const Batch& batch, bool finished)> take;
  /// The positions of the columns that it gets. None means all.
  std::vector<std::size_t> columns{};
  /// In statistics. By default the stream's name.
  std::string name{};
  std::string kind{kKind};
  /// For a tap on a source, called on any thread. While it says no, a busy source may leave out the columns that no
  /// query reads, which are then null pointers. Such a tap never fails over a bad value, and only misses the row.
  std::function<bool()> isFollowed{};
};

struct ResultOutput {
  /// Each stream goes to a file of its name there. Empty for standard output.
  std::string directory{};
  ResultFormat format = ResultFormat::Csv;
  TextStyle style{};
  /// On standard output: gives each row as it comes, and not in one order across the streams.
  bool live = false;
};

/// These nodes and all that is upstream of them: each once, after its inputs.
std::vector<PlanNodePtr> nodesInOrder(const std::vector<PlanNodePtr>& roots);
/// Whether it is a source whose input comes at its own pace, as from a pipe or the network.
bool isLiveSource(const PlanNode& node);

/// A query that is checked and planned, and has opened nothing. A host may change it before it is added.
struct PreparedQuery {
  /// The query's own, or its #QNAME, or empty.
  std::string name{};
  /// In the order written. Later queries may read these streams.
  std::vector<Declaration> declarations{};
  std::vector<ScriptQuery> parts{};
  /// The streams that `outputs` chose.
  std::vector<Stream> results{};
  /// The names that its SELECTs without one were given.
  std::vector<std::string> resultNames{};
  /// About text that is valid but may not be what was meant.
  std::vector<std::string> warnings{};

  /// What runs is all that is upstream of these: the script's sinks, and those that deliver to `onRows`.
  std::vector<PlanNodePtr> sinks{};
  /// The files that it uses besides those of its sources and sinks, such as its script.
  std::vector<FileUse> files{};
  /// Whether the optimizer may rewrite it, and share its operators.
  bool rewrite = true;
  bool share = true;
  bool paused = false;
  /// It must not harm the other queries: it never pauses their sources, is the first to fail past the memory limit,
  /// and where failures are confined does not stop the start if it cannot open.
  bool secondary = false;
  /// Whether its views stay in scope when it is removed.
  bool viewsStay = true;

  /// The last that was declared with this name. Throws UsageError if there is none.
  const Stream& stream(std::string_view streamName) const;
  void tap(Tap tap);
  /// Adds sinks that write these streams as the command writes its results.
  void write(const std::vector<Stream>& streams, const ResultOutput& output);
  /// Swaps its sinks for some that drop their rows, one for each stream that they read.
  void discardOutput();
  /// Swaps its sinks for some that show on standard output what those would send, and the rows of `shown` too.
  void dryRun(const std::vector<Stream>& shown, bool live);

  /// The plan before and after the optimizer, as text or for Graphviz.
  std::string explain(bool asGraphviz = false) const;
  /// See nostos/estimate.h.
  Estimate estimate(const EstimateSettings& settings) const;
};

struct RunningNode {
  /// As in NodeStatistics.
  std::uint64_t id;
  PlanNodePtr node;
};

struct QueryStatus {
  std::string name;
  bool paused = false;
  /// Empty unless it has failed and was taken out.
  std::string failure{};
  /// The queries whose streams it reads, also through others.
  std::set<std::string> reads{};
  /// What it runs on, each node after its inputs.
  std::vector<RunningNode> nodes{};
  /// Whether it started from a checkpoint, and so may have given rows in an earlier run.
  bool resumed = false;

  /// For the plan as it runs, without its taps.
  Estimate estimate(const EstimateSettings& settings) const;
};

}  // namespace nostos
