#include "connectors/sources/source_operators.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/connectors.h"
#include "connectors/inference/doubtful_columns.h"
#include "connectors/inference/inference.h"
#include "connectors/inference/kept_reading.h"
#include "connectors/options.h"
#include "connectors/sources/source_transports.h"
#include "connectors/sources/transcoder.h"
#include "nostos/timing.h"
#include "operators/catalogue/names.h"

namespace nostos {
namespace {

struct RecordSourceDefinition final : SourceDefinition {
  SourceTransport transport;
  SourcePlan plan;
  std::vector<DoubtfulColumn> doubtfulColumns;

  const std::string& name() const override { return plan.input.source.name; }
  bool isLive() const override { return transport.isLive; }
  std::unique_ptr<Source> open(const SourceSettings& settings) override {
    SourcePlan opened = plan;
    // Whether a file is silent for a moment must not change a result.
    if (isLive()) {
      opened.clock = settings.clock;
    } else {
      opened.idleTimeout = 0;
    }
    return transport.open(opened, settings);
  }
};

SourceTransport bindTransport(Transport transport, Options& options) {
  switch (transport) {
    case Transport::File: return bindFileSource(options);
    case Transport::TcpServer: return bindTcpServerSource(options);
    case Transport::TcpClient: return bindTcpClientSource(options);
#ifdef NOSTOS_WITH_MQTT
    case Transport::Mqtt: return bindMqttSource(options);
#endif
#ifdef NOSTOS_WITH_KAFKA
    case Transport::Kafka: return bindKafkaSource(options);
#endif
    default: options.get("transport").fail("this transport can only send");
  }
}

std::string encodingOption(Options& options) {
  std::string encoding = options.text("encoding", "UTF-8");
  if (sameName(encoding, "UTF-8") || sameName(encoding, "UTF8")) return {};
  if (!Transcoder::knows(encoding)) {
    options.get("encoding")
        .fail(fmt::format("unknown encoding '{}'; expected one such as 'windows-1252' or 'UTF-16'", encoding));
  }
  return encoding;
}

PlanNode bindSource(Options& options, Transport transportKind, std::optional<Format> given) {
  auto definition = std::make_shared<RecordSourceDefinition>();
  const SourceTransport& transport = definition->transport = bindTransport(transportKind, options);
  SourcePlan& plan = definition->plan;
  const bool infers = options.flag("infer", false);
  if (!given && (!infers || options.find("protocol") != nullptr)) given = formatOption(options);
  if (given != Format::Protobuf && !transport.carriesMessages) plan.encoding = encodingOption(options);
  if (transport.carriesMessages && (options.flag("header", false) || !options.flag("readFirstLine", true))) {
    options.call().fail("messages have no header line; declare a schema, whose columns go by position");
  }
  // A pipe can be sampled only once.
  std::optional<Sample> head;
  const Sampler sample = [&] {
    if (!transport.sample) options.call().fail("declare a schema: only a file's columns can be inferred");
    if (!head) head = transport.sample(plan.encoding);
    return copyOf(*head);
  };
  const std::optional<Format> recalled = recallReading(options);
  if (recalled) given = recalled;
  const Format format = given ? *given : inferFormat(options, sample());
  if (infers && !recalled) inferSettings(options, format, sample());
  plan.input = bindInput(format, options, sample);
  if (head && format != Format::Protobuf &&
      std::ranges::count(options.call().arguments, "schema", &Argument::name) == 0) {
    definition->doubtfulColumns = findDoubtfulColumns(plan.input, *head);
  }
  const Literal* onError = options.find("onError");
  plan.skipsMalformed = onError != nullptr ? onError->asChoice({"fail", "skip"}) == 1 : transport.isNetwork;
  plan.isLive = transport.isLive;
  plan.validatesAll = options.choice("validate", {"used", "all"}) == 1;
  plan.idleTimeout = options.delay("idleTimeout", plan.input.source.unit);
  finishOptions(options, transportKind, format);

  PlanNode node = options.node();
  node.identity += ":" + definition->name();
  const SourceDescription& source = plan.input.source;
  // The times that a checkpoint has reached mean nothing in another column or unit.
  node.endpoint +=
      fmt::format("\n{} {} {}", static_cast<int>(transportKind),
                  source.startColumn ? lowerCase(source.schema[*source.startColumn].name) : "", source.unit);
  if (head || recalled) node.inferred = readingOf(options, format);
  node.outputs = source.ports();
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
  const auto* definition = dynamic_cast<const RecordSourceDefinition*>(input.node->source.get());
  if (definition == nullptr || input.port != 0 || input.info.isTable) {
    call.fail("HEARTBEAT must stand directly on an ACCESS or CSVFILESOURCE that has a time column");
  }
  Options options(call);
  const Duration every = options.delay("realTimeDelay", input.info.unit);
  const ClockHeartbeat clock{every, options.duration("applicationTimeDelay", input.info.unit, every)};
  PlanNode node = call.node();
  node.clock = clock;
  node.copiesColumnsOf(0);
  node.timing = share(Timing{.tick = clock.step > 0 ? clock.every : 0});
  node.stateless = true;
  node.makeOperator = [](const ColumnUse&) { return std::make_unique<PassOn>(); };
  return node;
}

std::vector<ParameterSpec> fileParameters() {
  return joined({
      {{"filename", "path", "File: the file to read, or - for standard input."},
       {"follow", "Boolean", "File: waits for more lines at the end, across rotation."},
       {"infer", "Boolean",
        "File: takes what is not set from the first rows: the format, the header, the time column and its unit."}},
      sourceParameters(),
      {{"delimiter", "character", "CSV: what parts the fields. A comma, or with a header whichever yields the names."},
       {"header", "Boolean", "CSV: matches columns by the names in a header line, not by position."},
       {"readFirstLine", "Boolean", "CSV: false skips the first line."},
       {"decimalMark", "'.' or ','", "CSV: a point by default, and either where the delimiter is a semicolon."},
       {"dateFormat", "pattern", "How times are spelt, if not in ISO 8601: 'dd/MM/yyyy HH:mm:ss'."},
       {"timezone", "name", "The zone of times that name none, such as 'Europe/Berlin'. UTC by default."},
       {"repeatedTime", "choice", "For a local time that occurs twice: 'fail', 'inOrder', 'earlier' or 'later'."},
       {"encoding", "name", "Of text that is not UTF-8, such as 'windows-1252'."},
       {"onError", "'fail' or 'skip'", "What a malformed record does. Files fail and network sources skip by default."},
       {"validate", "'used' or 'all'", "Which columns' values are checked."},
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
      .parameters = joined({pairingParameters(),
                            fileParameters(),
                            networkParameters(),
                            {{"startAt", "choice", "Kafka: 'earliest' (the default) or 'latest'."},
                             {"stopAtEnd", "Boolean", "Kafka: ends the input where the partitions ended at its start."},
                             {"lostOffsets", "'fail' or 'skip'",
                              "Kafka: what happens when the next messages are no longer kept. 'fail' by default."},
                             {"spoolMegabytes", "integer",
                              "MQTT: how much may wait on disk for a plan that is behind. 1,024 by default."}},
                            sharedParameters()}),
      .minInputs = 0,
      .maxInputs = 0,
      .bind = [](const Call& call) {
        Options options(call);
        return bindSource(options, transportOption(options), std::nullopt);
      }});
  catalogue.add(OperatorSpec{
      .name = "CSVFILESOURCE",
      .family = kConnectorFamily,
      .help = "Reads delimited text from a file or a pipe. Port 1 has the late rows and port 2 the malformed records.",
      .example =
          "CSVFILESOURCE({filename='plant.csv', header=true, schema=[['ts', 'StartTimestamp'], ['temp', 'Double']]})",
      .parameters = joined({fileParameters(), sharedParameters()}),
      .minInputs = 0,
      .maxInputs = 0,
      .bind = [](const Call& call) {
        Options options(call);
        return bindSource(options, Transport::File, Format::Csv);
      }});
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
  const auto* definition = dynamic_cast<const RecordSourceDefinition*>(node.source.get());
  return definition != nullptr ? definition->doubtfulColumns : std::vector<DoubtfulColumn>();
}

}  // namespace nostos
