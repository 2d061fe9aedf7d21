#include "operators/combining/table_versions.h"

#include <fmt/format.h>

#include <algorithm>

namespace nostos {
namespace {

/// The kind of a node that ends in the ports of versions begins with this.
constexpr std::string_view kEachVersion = "EACH VERSION OF ";

Batch startingAt(Batch batch, Time start) {
  Column starts(Type::Timestamp);
  starts.words.resize(batch.size(), start);
  return {std::move(batch.columns), share(std::move(starts)), nullptr};
}

/// As a table that is read once would have them. They have ends only after a BUCKET.
Batch asPlainTable(const Batch& rows) {
  Batch plain = startingAt(rows, kBeginning);
  if (rows.ends) plain.ends = startingAt(rows, kBeginning + 1).starts;
  return plain;
}

/// Runs an operator over whole tables, afresh whenever one of them has a new version.
class EachVersion final : public Operator {
 public:
  /// `replaced` has, for each port after those of the tables, the tables that it announces.
  EachVersion(std::function<std::unique_ptr<Operator>()> make, std::size_t tables,
              std::vector<std::vector<std::size_t>> replaced)
      : make_(std::move(make)), replaced_(std::move(replaced)), tables_(tables), coming_(tables) {}

  void process(const Input& input, Output& output) override {
    for (const RowRun& run : input.runs) {
      const Batch& batch = input.batch(run.port);
      for (std::uint32_t begin = run.begin, end = begin; begin < run.end; begin = end) {
        while (end < run.end && batch.start(end) == batch.start(begin)) ++end;
        completeBefore(batch.start(begin), output);
        instant_ = batch.start(begin);
        if (run.port < tables_.size()) {
          coming_[run.port].push_back(asPlainTable(batch.slice(begin, end)));
        } else {
          for (const std::size_t table : replaced_[run.port - tables_.size()]) tables_[table].clear();
        }
      }
    }
    completeBefore(input.heartbeat, output);
  }

  void persist(Archive& archive) override { archive(tables_, coming_, instant_); }

 private:
  void completeBefore(Time time, Output& output) {
    if (instant_ >= time) return;
    VersionOutput version(output, std::exchange(instant_, kInfinity));
    const std::unique_ptr<Operator> inner = make_();
    std::vector<Batch> batches(tables_.size());
    for (std::uint32_t port = 0; port < tables_.size(); ++port) {
      std::ranges::move(std::exchange(coming_[port], {}), std::back_inserter(tables_[port]));
      for (const Batch& rows : tables_[port]) {
        batches[port] = rows;
        const RowRun all{port, 0, static_cast<std::uint32_t>(rows.size())};
        inner->process({.batches = batches, .runs = {&all, 1}}, version);
      }
      batches[port] = {};
    }
    inner->process({.batches = batches, .heartbeat = kInfinity}, version);
  }

  std::function<std::unique_ptr<Operator>()> make_;
  std::vector<std::vector<std::size_t>> replaced_;
  std::vector<std::vector<Batch>> tables_;
  /// The rows of `instant_`, which is kInfinity if nothing has come since the last version.
  std::vector<std::vector<Batch>> coming_;
  Time instant_ = kInfinity;
};

bool passesRowsOn(const PlanNode& node) { return node.stateless && node.inputs.size() == 1; }

const PlanNode* originOfTable(const Stream& stream) {
  if (!stream.info.isTable) return nullptr;
  const PlanNode* node = stream.node.get();
  while (node != nullptr && passesRowsOn(*node)) node = node->inputs[0].node.get();
  return node;
}

bool isVersionPort(const Stream& stream) { return stream.port == kVersionPort && stream.node->form == kReloadedTable; }

/// The parts that a call has put before its node come first.
PlanNode forEachVersion(const Call& call, PlanNode node) {
  for (Stream& input : node.inputs) {
    if (std::ranges::count(call.inputs, input.node, &Stream::node) > 0) continue;
    input.node = std::make_shared<const PlanNode>(forEachVersion(call, *input.node));
  }
  const bool givesTimes = node.kind == "TIMESTAMP" || node.kind == "BUCKET" || node.kind == "SORT";
  if (givesTimes && !node.outputs[0].isTable)
    call.fail(
        "this needs the rows in order of time, and a table with reload=true has none; read the file once instead");
  if (passesRowsOn(node) || !node.makeOperator) return node;
  const std::size_t tables = node.inputs.size();
  std::vector<std::vector<std::size_t>> replaced;
  for (std::size_t table = 0; table < tables; ++table) {
    for (const Stream& versions : versionsOf(node.inputs[table])) {
      const std::size_t at =
          std::ranges::find(node.inputs.begin() + tables, node.inputs.end(), versions.node, &Stream::node) -
          node.inputs.begin() - tables;
      if (at == replaced.size()) node.inputs.push_back(versions);
      replaced.resize(node.inputs.size() - tables);
      replaced[at].push_back(table);
    }
  }
  if (replaced.empty()) return node;
  node.kind.insert(0, kEachVersion);
  node.arguments = nullptr;
  node.timing = nullptr;
  node.keys.clear();
  node.earlierForms.clear();
  node.stateless = false;
  node.endHandling = EndHandling::Consumes;
  for (StreamInfo& output : node.outputs) {
    output.ends = {};
    output.isTable = true;
  }
  node.makeOperator = [make = std::move(node.makeOperator), tables, replaced](ColumnUse use) {
    use.inputs.resize(tables);
    return std::make_unique<EachVersion>([=] { return make(use); }, tables, replaced);
  };
  return node;
}

}  // namespace

void VersionOutput::emit(Batch batch, std::size_t port) {
  if (!batch.empty()) output_.emit(startingAt(std::move(batch), start_), port);
}

std::vector<Stream> versionsOf(const Stream& stream) {
  std::vector<Stream> ports;
  const PlanNode* origin = originOfTable(stream);
  if (origin != nullptr && origin->kind.starts_with(kEachVersion)) {
    std::ranges::copy_if(origin->inputs, std::back_inserter(ports), isVersionPort);
  } else if (origin != nullptr && origin->form == kReloadedTable) {
    PlanNodePtr source = stream.node;
    while (source.get() != origin) source = source->inputs[0].node;
    ports.push_back(Stream::of(source, kVersionPort));
  }
  return ports;
}

PlanNode overVersions(const Call& call, PlanNode bound) {
  if (bound.sink) return bound;
  const bool onlyTables = std::ranges::all_of(call.inputs, [](const Stream& input) { return input.info.isTable; });
  for (std::size_t input = 0; input < call.inputs.size(); ++input) {
    const PlanNode* origin = originOfTable(call.inputs[input]);
    if (!onlyTables && origin != nullptr && origin->form == kFollowedTable) {
      call.fail(
          fmt::format("the table '{}' never ends, so this would wait for ever; in place of follow, set reload=true",
                      origin->label));
    }
    if (versionsOf(call.inputs[input]).empty()) continue;
    if (!onlyTables) return asLookUp(call, bound, input);
    return forEachVersion(call, std::move(bound));
  }
  return bound;
}

}  // namespace nostos
