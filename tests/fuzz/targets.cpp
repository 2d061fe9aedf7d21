#include "tests/fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cmath>

#include "nostos/plan_builder.h"
#include "plans/engine/deployment.h"
#include "plans/engine/push_source.h"
#include "plans/engine/sealed_bytes.h"
#include "plans/script/script.h"

namespace nostos {
namespace {

const std::string kColumns =
    "[['ts', 'StartTimestamp'], ['k', 'String'], ['v', 'Long'], ['x', 'Double'], ['b', 'Boolean']]";

const Catalogue& catalogue() {
  static const Catalogue all = withInput(Catalogue::builtin());
  return all;
}

PlanNodePtr lastNode(const std::string& script) {
  return compileScript({{"fuzz.pql", script}}, {}, catalogue()).declarations.back().stream.node;
}

/// Runs chunks at once, and drops their rows.
struct Nowhere final : Feed, Output {
  Result submit(std::unique_ptr<Chunk> chunk, Wait /*wait*/) override {
    chunk->decode();
    chunk->emit(*this);
    return Result::Accepted;
  }
  void end() override {}
  bool stopped() const override { return false; }
  void emit(Batch /*batch*/, std::size_t /*port*/) override {}
  void close(Time /*token*/, Time /*end*/) override {}
  void countFailures(std::size_t /*values*/) override {}
  void countLate(std::size_t /*rows*/) override {}
  void checkMemory(std::size_t /*bytes*/) override {}
  std::size_t batchRows() const override { return 4; }
  std::int64_t now() const override { return 0; }
};

Batch awkwardRows() {
  BatchBuilder rows(
      {{"ts", Type::Timestamp}, {"k", Type::String}, {"v", Type::Long}, {"x", Type::Double}, {"b", Type::Boolean}});
  const std::vector<std::vector<Value>> values{{Timestamp{kMinTime}, "", INT64_MIN, -0.0, false},
                                               {Timestamp{-1}, {}, {}, {}, {}},
                                               {Timestamp{0}, "a\xFF", -1, std::nan(""), true},
                                               {Timestamp{1}, "12", 0, 1e308, true},
                                               {Timestamp{kMaxTime}, "12", INT64_MAX, 0.5, false}};
  for (const std::vector<Value>& row : values) {
    for (std::size_t i = 0; i < row.size(); ++i) rows.column(i).appendValue(row[i]);
    rows.appendInterval(std::get<Timestamp>(row[0]).nanoseconds, kInfinity);
  }
  return rows.take();
}

void runOnAwkwardRows(const std::string& op, const std::string& parameter, std::string_view text) {
  const PlanNodePtr node = lastNode("r = INPUT({schema=" + kColumns + "})\nx = " + op + "({" + parameter + "=" +
                                    Setting(text).pql() + "}, r)");
  if (!node->inputs[0].node->source) return;
  const Batch batch = awkwardRows();
  const RowRun all{0, 0, static_cast<std::uint32_t>(batch.size())};
  Nowhere output;
  node->makeOperator({{ColumnSet(batch.columns.size(), true)}, {ColumnSet(node->outputs[0].schema.size(), true)}})
      ->process({.batches = {&batch, 1}, .runs = {&all, 1}, .heartbeat = kInfinity}, output);
}

/// The path of a file in memory that holds these bytes.
std::string asFile(std::string_view bytes) {
  static const int file = memfd_create("fuzz", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

PlanNodePtr sourceOf(std::string_view bytes, const std::string& parameters) {
  return lastNode("r = ACCESS({transport='File', onError='skip', filename='" + asFile(bytes) + "', " + parameters +
                  "})");
}

void readAll(const PlanNode& node) {
  SourceSettings settings;
  for (const StreamInfo& port : node.outputs) settings.used.emplace_back(port.schema.size(), true);
  Nowhere feed;
  node.source->open(settings)->read(feed);
}

/// It is planned and never run, so it opens no connection and writes nothing.
void plan(const ScriptFile& file) {
  const Script compiled = compileScript({file}, {}, catalogue());
  Roots roots;
  for (const Declaration& declaration : compiled.declarations) roots.push_back(declaration.stream.node);
  makePhysicalPlan(roots, {});
}

void script(std::string_view bytes) { plan({"fuzz.pql", std::string(bytes)}); }

void sql(std::string_view bytes) {
  const std::string streams =
      "CREATE STREAM r (ts TIMESTAMP, k TEXT, v BIGINT, x DOUBLE, b BOOLEAN);\nCREATE TABLE t (k TEXT, w INT);\n";
  const ScriptFile file{"fuzz.sql", streams + std::string(bytes)};
  plan(file);
  scriptAsPql({file}, {}, catalogue());
}

void expression(std::string_view bytes) { runOnAwkwardRows("MAP", "expressions", bytes); }

void pattern(std::string_view bytes) { runOnAwkwardRows("SASE", "query", bytes); }

void csv(std::string_view bytes) {
  readAll(*sourceOf(bytes, "protocol='CSV', schema=" + kColumns));
  readAll(*sourceOf(bytes, "protocol='CSV', header=true"));
}

/// Any format, compressed or not, with every rule of inference.
void inferred(std::string_view bytes) { readAll(*sourceOf(bytes, "infer=true")); }

void json(std::string_view bytes) {
  readAll(*sourceOf(bytes, "protocol='JSON', schema=[['ts', 'StartTimestamp'], ['r.0.v', 'Double'], ['R', 'String']]"));
  readAll(*sourceOf(bytes, "protocol='JSON', infer=true, unnest='r'"));
}

void influx(std::string_view bytes) { readAll(*sourceOf(bytes, "protocol='Influx', infer=true")); }

void accessLog(std::string_view bytes) { readAll(*sourceOf(bytes, "protocol='AccessLog', infer=true")); }

/// The first line is a setting, and the others are read with it.
void readWithSetting(std::string_view bytes, const std::string& parameters) {
  const std::string_view setting = bytes.substr(0, bytes.find('\n'));
  readAll(*sourceOf(bytes.substr(setting.size()), parameters + Setting(setting).pql()));
}

void regex(std::string_view bytes) { readWithSetting(bytes, "protocol='Regex', infer=true, regex="); }

void dateFormat(std::string_view bytes) {
  const bool hasYear = bytes.substr(0, bytes.find('\n')).find_first_of("yY") != std::string_view::npos;
  readWithSetting(bytes, std::string(hasYear ? "" : "year=2024, ") +
                             "protocol='Lines', schema=[['ts', 'StartTimestamp']], timezone='Europe/Berlin', "
                             "repeatedTime='inOrder', dateFormat=");
}

void protobuf(std::string_view bytes) {
  static const std::string kType =
      "protocol='Protobuf', type='Reading', proto='" NOSTOS_SOURCE_DIR "/tests/fuzz/reading.proto'";
  static const std::array nodes{sourceOf("", kType), sourceOf("", kType + ", unnest='visits'"),
                                sourceOf("", kType + ", unnest='samples'")};
  asFile(bytes);
  for (const PlanNodePtr& node : nodes) readAll(*node);
}

/// The bytes get a right checksum, or the fuzzer would never pass it.
void checkpoint(std::string_view bytes) {
  const std::string file = sealed("NOSTOSCP", [&](Archive& archive) {
    for (char byte : bytes) archive(byte);
  });
  const Recovery recovery(readCheckpoint(asFile(file)));
  for (const SavedNode& node : recovery.checkpoint().nodes) recovery.checkpoint().detached(node);
  recovery.report();
}

template <void (*kParse)(std::string_view)>
bool accepts(std::string_view bytes) {
  try {
    kParse(bytes);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

const std::map<std::string, bool (*)(std::string_view)>& fuzzTargets() {
  static const std::map<std::string, bool (*)(std::string_view)> targets{{"script", accepts<script>},
                                                                         {"sql", accepts<sql>},
                                                                         {"expression", accepts<expression>},
                                                                         {"pattern", accepts<pattern>},
                                                                         {"csv", accepts<csv>},
                                                                         {"protobuf", accepts<protobuf>},
                                                                         {"checkpoint", accepts<checkpoint>},
                                                                         {"inferred", accepts<inferred>},
                                                                         {"json", accepts<json>},
                                                                         {"influx", accepts<influx>},
                                                                         {"access_log", accepts<accessLog>},
                                                                         {"regex", accepts<regex>},
                                                                         {"date_format", accepts<dateFormat>}};
  return targets;
}

}  // namespace nostos
