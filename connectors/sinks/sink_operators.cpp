#include "connectors/sinks/sink_operators.h"

#include <fmt/format.h>

#include "connectors/builtin_connectors.h"
#include "connectors/connectors.h"
#include "connectors/sinks/dry_run.h"
#include "connectors/sinks/parallel_encoder.h"

namespace nostos {
namespace {

struct OpenedBy final : SinkDefinition {
  std::function<std::unique_ptr<Sink>(const SinkSettings&)> opener;

  std::unique_ptr<Sink> open(const SinkSettings& settings) override { return opener(settings); }
};

/// The setting `sink` names it unless the call has a `name`.
PlanNode sinkNodeOf(Options& options, const TransportSpec& transport) {
  PlanNode node = options.node();
  const std::string name = options.text("sink");
  if (!name.empty() && options.call().find("name") == nullptr) node.label = name;
  if (std::ranges::count(transport.sinkParameters, "drainTimeout", &ParameterSpec::name) > 0)
    node.form = "queue for " + transport.name;
  return node;
}

PlanNode bindRowSink(Options& options, const TransportSpec& transport) {
  const RowSinkOpener open = transport.bindRowSink(options);
  PlanNode node = sinkNodeOf(options, transport);
  options.rejectUnread(transport.name);
  node.endpoint = fmt::format("{}\n{}", transport.name, locationOf(options, transport.sinkParameters));
  for (FileUse& use : node.files) use.isShared = use.kind == FileUse::Kind::Written;
  makeSink(node, false, [=](const SinkSettings& settings) { return open({settings.notify, settings.isCheckpointed}); });
  return node;
}

PlanNode bindSink(Options& options, const TransportSpec& transport, const FormatSpec& format) {
  const Call& call = options.call();
  if (!transport.bindSink) options.get("transport").fail("this transport can only receive");
  if (!format.bindOutput) options.get("protocol").fail("this format can only be read");
  const SinkOpener open = transport.bindSink(options);
  const bool intervals = options.flag("intervals", false);
  const EncoderFactory encoder = format.bindOutput(options, call.input(), intervals);
  PlanNode node = sinkNodeOf(options, transport);
  finishOptions(options, transport, format);
  // A sink cannot go on in another format.
  node.endpoint = fmt::format("{}\n{}\n{}\n{}", transport.name, locationOf(options, transport.sinkParameters),
                              format.name, locationOf(options, format.sinkParameters));
  makeSink(node, intervals, [=](const SinkSettings& settings) {
    return open(encoderOnAllThreads(std::bind_front(encoder, settings.style), settings), settings.notify);
  });
  node.sink->preview = previewOf(options, format, encoder);
  return node;
}

std::vector<ParameterSpec> sinkParameters() {
  return joined({{{"sink", "name", "The sink's name in statistics. By default the statement's."},
                  {"intervals", "Boolean", "Appends valid_from and valid_to, for which each row waits for its end."}},
                 sharedParameters()});
}

void addFileSink(Catalogue& catalogue, const std::string& name, const std::string& pathOption) {
  std::vector<ParameterSpec> file = fileTransport().sinkParameters;
  file[0].name = pathOption;
  catalogue.add(OperatorSpec{.name = name,
                             .family = kConnectorFamily,
                             .help = "Writes rows to a CSV file.",
                             .example = fmt::format("{}({{{}='alarms.csv'}}, alarms)", name, pathOption),
                             .parameters = joined({file, csvFormat().sinkParameters, sinkParameters()}),
                             .bind = [pathOption](const Call& call) {
                               Options options(call);
                               options.get(pathOption);
                               return bindSink(options, fileTransport(), csvFormat());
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
  catalogue.add(OperatorSpec{
      .name = "SENDER",
      .family = kConnectorFamily,
      .help = "Writes rows in any format to any transport.",
      .example =
          "SENDER({transport='HTTP', protocol='JSON', options=[['url', 'http://127.0.0.1:8080/alerts']]}, alarms)",
      .parameters = joined({pairingParameters(), sinkParameters()}),
      .bind = [](const Call& call) {
        Options options(call);
        const TransportSpec& transport = transportOption(options);
        return transport.bindRowSink ? bindRowSink(options, transport)
                                     : bindSink(options, transport, formatOption(options));
      }});
  addFileSink(catalogue, "CSVFILESINK", "filename");
  addFileSink(catalogue, "FILESINK", "file");
}

}  // namespace nostos
