#include "connectors/sinks/sink_operators.h"

#include <fmt/format.h>

#include "connectors/sinks/sink_transports.h"
#include "connectors/text/inputs.h"

namespace nostos {
namespace {

struct OpenedBy final : SinkDefinition {
  std::function<std::unique_ptr<Sink>(const SinkSettings&)> opener;

  std::unique_ptr<Sink> open(const SinkSettings& settings) override { return opener(settings); }
};

SinkOpener bindTransport(Transport transport, [[maybe_unused]] Format format, Options& options) {
  const Duration unit = options.call().input().unit;
  switch (transport) {
    case Transport::TcpServer: return bindTcpServerSink(options);
    case Transport::TcpClient: return bindTcpClientSink(options, unit);
#ifdef NOSTOS_WITH_MQTT
    case Transport::Mqtt: return bindMqttSink(options, unit);
#endif
#ifdef NOSTOS_WITH_KAFKA
    case Transport::Kafka: return bindKafkaSink(options, unit);
#endif
#ifdef NOSTOS_WITH_HTTP
    case Transport::Http: return bindHttpSink(options, unit, format);
#endif
    default: return {};
  }
}

EncoderFactory bindText(Format format, Options& options, bool intervals) {
  std::optional<bool> asNumbers;
  std::optional<bool> rawText;
  CsvStyle csv;
  if (const Literal* choice = options.find("timeFormat")) asNumbers = choice->asChoice({"iso", "number"}) == 1;
  if (format == Format::Csv) {
    csv = {delimiterOption(options).value_or(','), options.flag("header", true)};
    if (const Literal* flag = options.find("rawText")) rawText = flag->asBoolean();
  }
  return [=, stream = options.call().input()](const TextStyle& given) {
    const TextStyle style{intervals, asNumbers.value_or(given.timesAsNumbers), rawText.value_or(given.rawText)};
    return format == Format::Csv ? makeCsvEncoder(stream, style, csv) : makeJsonEncoder(stream, style);
  };
}

std::function<std::unique_ptr<Sink>(std::unique_ptr<Encoder>, const SinkSettings&)> bindFileSink(Options& options) {
  return [path = options.get(options.find("file") != nullptr ? "file" : "filename").asString(),
          append = options.flag("append", false)](std::unique_ptr<Encoder> encoder, const SinkSettings& settings) {
    std::vector<std::unique_ptr<Encoder>> encoders;
    encoders.push_back(std::move(encoder));
    return openFileSink(path, append, std::move(encoders), settings.notify);
  };
}

PlanNode bindSink(Options& options, Transport transport, Format format) {
  const Call& call = options.call();
  const SinkOpener open = bindTransport(transport, format, options);
  const auto openFile = open ? nullptr : bindFileSink(options);
  const bool intervals = options.flag("intervals", false);
  const EncoderFactory encoder = format == Format::Protobuf ? bindProtobufOutput(options, call.input(), intervals)
                                                            : bindText(format, options, intervals);
  const std::string name = options.text("sink");
  finishOptions(options, transport, format);
  PlanNode node = options.node();
  if (!name.empty() && call.find("name") == nullptr) node.label = name;
  node.endpoint += fmt::format("\n{} {}", static_cast<int>(transport), static_cast<int>(format));
  makeSink(node, intervals, [=](const SinkSettings& settings) {
    return open ? open(encoder(settings.style), settings.notify) : openFile(encoder(settings.style), settings);
  });
  return node;
}

std::vector<ParameterSpec> fileParameters(const std::string& pathOption) {
  return {{pathOption, "path", "File: the file to write, or - for standard output."},
          {"append", "Boolean", "File: adds to the file instead of replacing it."},
          {"sink", "name", "The sink's name in statistics. By default the statement's."},
          {"intervals", "Boolean", "Appends valid_from and valid_to, for which each row waits for its end."},
          {"timeFormat", "'iso' or 'number'", "CSV and JSON: how times are written. By default as results are."},
          {"delimiter", "character", "CSV: what parts the fields. A comma by default."},
          {"header", "Boolean", "CSV: false leaves out the line of names."},
          {"rawText", "Boolean", "CSV: does not guard text that a spreadsheet would run as a formula."}};
}

void addFileSink(Catalogue& catalogue, const std::string& name, const std::string& pathOption) {
  catalogue.add(OperatorSpec{.name = name,
                             .family = kConnectorFamily,
                             .help = "Writes rows to a CSV file.",
                             .example = fmt::format("{}({{{}='alarms.csv'}}, alarms)", name, pathOption),
                             .parameters = joined({fileParameters(pathOption), sharedParameters()}),
                             .bind = [pathOption](const Call& call) {
                               Options options(call);
                               options.get(pathOption);
                               return bindSink(options, Transport::File, Format::Csv);
                             }});
}

}  // namespace

void makeSink(PlanNode& node, bool writesIntervals, std::function<std::unique_ptr<Sink>(const SinkSettings&)> open) {
  auto definition = std::make_shared<OpenedBy>();
  definition->opener = std::move(open);
  node.sink = std::move(definition);
  node.endHandling = writesIntervals ? EndHandling::Reads : EndHandling::Consumes;
}

void addSinks(Catalogue& catalogue) {
  const std::vector<ParameterSpec> delivery{
      {"url", "address", "HTTP: where each row is posted."},
      {"urlEnv", "variable", "HTTP: the environment variable that holds a URL with a secret in it."},
      {"authorizationEnv", "variable", "HTTP: the environment variable that holds the Authorization header's value."},
      {"timeout", "duration", "HTTP: how long one attempt may take. 5 seconds by default."},
      {"retries", "integer", "HTTP: further attempts for a row, after pauses that double. 5 by default."},
      {"queue", "integer",
       "HTTP, MQTT and Kafka: the rows that may be on their way. More hold the plan back. 10,000 by default."},
      {"drainTimeout", "duration",
       "HTTP, MQTT and Kafka: how long the end of a run waits for delivery. 10 seconds by default."},
      {"key", "column", "Kafka: the column whose value picks the partition."}};
  catalogue.add(OperatorSpec{
      .name = "SENDER",
      .family = kConnectorFamily,
      .help = "Writes rows in any format to any transport.",
      .example =
          "SENDER({transport='HTTP', protocol='JSON', options=[['url', 'http://127.0.0.1:8080/alerts']]}, alarms)",
      .parameters =
          joined({pairingParameters(), fileParameters("filename"), networkParameters(), delivery, sharedParameters()}),
      .bind = [](const Call& call) {
        Options options(call);
        const Transport transport = transportOption(options);
        return bindSink(options, transport, formatOption(options));
      }});
  addFileSink(catalogue, "CSVFILESINK", "filename");
  addFileSink(catalogue, "FILESINK", "file");
}

}  // namespace nostos
