#include "connectors/sources/source_operators.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/builtin_connectors.h"
#include "connectors/connectors.h"
#include "connectors/sources/bound_source.h"
#include "connectors/sources/stand_in.h"
#include "nostos/text.h"
#include "nostos/timing.h"
#include "operators/combining/table_versions.h"

namespace nostos {
namespace {

PlanNode bindSource(Options& options, const TransportSpec& transport, const FormatSpec* format) {
  auto definition = std::make_shared<BoundSource>(options, transport, format);
  const SourcePlan& plan = definition->plan;
  const SourceDescription& source = plan.input.source;
  PlanNode node = options.node();
  node.identity += ":" + source.name;
  for (const Field& field : std::span(source.schema).last(source.addedColumns)) node.identity += " " + field.name;
  if (definition->files) definition->files->addUses(node.files, options.call().place);
  const std::string& session = definition->binding.session;
  // The times that a checkpoint has reached mean nothing in another column or unit, nor its position in another order.
  node.endpoint = fmt::format("{}\n{}\n{} {}{}", transport.name,
                              session.empty() ? locationOf(options, transport.sourceParameters) : session,
                              source.startColumn ? lowerCase(source.schema[*source.timeColumn()].name) : "",
                              source.unit, plan.sorts ? " sorted" : "");
  node.inferred = definition->reading;
  node.outputs = source.ports();
  if (plan.reloads) {
    node.form = kReloadedTable;
    node.endpoint += " reloaded";
    node.outputs.push_back({.schema = {{"version", Type::Long}}, .unit = source.unit, .isTable = true});
  }
  if (plan.follows && !source.startColumn && plan.idleTimeout == 0) {
    node.form = kFollowedTable;
    // Its position is stored as it always was.
    node.earlierForms[""] = nullptr;
  }
  // Its time column says nothing certain about the starts.
  if (source.ownTimeColumn) node.times.resize(node.outputs[0].schema.size());
  Timing timing = source.timing();
  timing.idle = plan.idleTimeout;
  node.timing = share(timing);
  node.source = std::move(definition);
  return node;
}

class PassOn final : public Operator {
 public:
  void process(const Input& input, Output& output) override {
    if (!input.batch().empty()) output.emit(input.batch());
  }
};

PlanNode bindHeartbeat(const Call& call) {
  const Stream& input = call.inputs[0];
  const auto* definition = dynamic_cast<const BoundSource*>(input.node->source.get());
  if (definition == nullptr || input.port != 0 || input.info.isTable) {
    call.fail("HEARTBEAT must stand directly on an ACCESS or CSVFILESOURCE that has a time column");
  }
  if (definition->plan.input.source.followsClock()) call.fail("this source's time follows the clock already");
  Options options(call);
  const Duration every = options.delay("realTimeDelay");
  const ClockHeartbeat clock{every, options.duration("applicationTimeDelay", every)};
  PlanNode node = call.node();
  node.clock = clock;
  node.copiesColumnsOf(0);
  node.timing = share(Timing{.tick = clock.step > 0 ? clock.every : 0});
  node.stateless = true;
  node.makeOperator = [](const ColumnUse&) { return std::make_unique<PassOn>(); };
  return node;
}

std::vector<ParameterSpec> recordParameters() {
  return joined({
      sourceParameters(),
      sharedParameters(),
      standInParameters(),
      {{"infer", "Boolean",
        "Takes what is not set from a file's rows: the format, the header, and the time with its spelling."},
       {"inference", "1 or 2", "1 infers by the rules of release 0.1."},
       {"sort", "Boolean", "Reads files to their end, and gives their rows in order of time."},
       {"skip", "integer", "The lines at the start of each file or connection that are passed over."},
       {"nullValues", "texts", "What stands for null in a column that is not text."},
       {"year", "integer", "That of the first row, where dateFormat has none."},
       {"dateFormat", "pattern", "How times are spelt, if not in ISO 8601: 'dd/MM/yyyy HH:mm:ss'."},
       {"timezone", "name", "The zone of times that name none, such as 'Europe/Berlin'. UTC by default."},
       {"repeatedTime", "choice", "For a local time that occurs twice: 'fail', 'inOrder', 'earlier' or 'later'."},
       {"encoding", "name", "Of text that is not UTF-8, such as 'windows-1252'."},
       {"onError", "'fail' or 'skip'", "What a malformed record does. Files fail and network sources skip by default."},
       {"validate", "'used' or 'all'", "Which columns' values are checked."},
       {"maxSkew", "duration",
        "A live source's time follows the clock, this far behind. A row whose own time is missing, or further than "
        "this from its arrival, starts at its arrival."},
       {"metadata", "columns",
        "Adds columns such as `_topic` and `_arrival` that the script does not name, for later queries."},
       {"idleTimeout", "duration", "After this much silence a live source follows the time of the others."}},
  });
}

}  // namespace

void addSources(Catalogue& catalogue) {
  catalogue.add(OperatorSpec{
      .name = "ACCESS",
      .family = kConnectorFamily,
      .help = "Reads rows in any format from any transport. Port 1 has the late rows and port 2 the malformed records.",
      .example = "ACCESS({transport='TCPServer', protocol='JSON', options=[['port', 9000]], "
                 "schema=[['ts', 'StartTimestamp'], ['temp', 'Double']]})",
      .parameters = joined({pairingParameters(), recordParameters()}),
      .minInputs = 0,
      .maxInputs = 0,
      .bind = withStandIns([](const Call& call) {
        Options options(call);
        return bindSource(options, transportOption(options), nullptr);
      })});
  catalogue.add(OperatorSpec{
      .name = "CSVFILESOURCE",
      .family = kConnectorFamily,
      .help = "Reads delimited text from a file or a pipe. Port 1 has the late rows and port 2 the malformed records.",
      .example =
          "CSVFILESOURCE({filename='plant.csv', header=true, schema=[['ts', 'StartTimestamp'], ['temp', 'Double']]})",
      .parameters = joined({fileTransport().sourceParameters, csvFormat().sourceParameters, recordParameters()}),
      .minInputs = 0,
      .maxInputs = 0,
      .bind = withStandIns([](const Call& call) {
        Options options(call);
        return bindSource(options, fileTransport(), &formatNamed(call, "CSV"));
      })});
  catalogue.add(OperatorSpec{
      .name = "HEARTBEAT",
      .family = kConnectorFamily,
      .help = "Advances a silent live source by the clock, for all its readers. Rows behind that time are late.",
      .example = "HEARTBEAT({realTimeDelay=[1, 'SECONDS'], applicationTimeDelay=[1, 'SECONDS']}, plant)",
      .parameters = {{"realTimeDelay", "duration", "The silence after which time moves on, again and again.", true},
                     {"applicationTimeDelay", "duration", "How far it moves each time. By default as far."}},
      .bind = bindHeartbeat});
}

std::vector<DoubtfulColumn> doubtfulColumnsOf(const PlanNode& node) {
  const auto* definition = dynamic_cast<const BoundSource*>(node.source.get());
  return definition != nullptr ? definition->doubtfulColumns : std::vector<DoubtfulColumn>();
}

}  // namespace nostos
