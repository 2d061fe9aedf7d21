// Everything that ships with Nostos.
#include <absl/strings/match.h>
#include <fmt/format.h>

#include "connectors/builtin_connectors.h"
#include "connectors/sinks/sink_operators.h"
#include "connectors/sources/source_operators.h"
#include "operators/catalogue/builtins.h"

namespace nostos {
namespace {

// The names of release 0.1, which no program can have taken. These lists never grow.
constexpr const char* kReleasedOperators =
    " aggregate regression bufferedfilter difference distinct enrich existence intersection join leftjoin merge topk "
    "union sase calclatency changedetect map project rename route sample select statemap timeout timeshift timestamp "
    "timestamptopayload access csvfilesink csvfilesource filesink heartbeat input sender eachhop elementwindow "
    "hopwindow predicatewindow sessionwindow timewindow window ";
constexpr const char* kReleasedAggregates =
    " avg corr count cov first intercept last max median min p99 slope stddev sum timeavg var ";
constexpr const char* kReleasedFunctions =
    " abs acos asin atan atan2 bitand bitor bitxor cbrt ceil coalesce concat contains cos cosh day dayofmonth "
    "dayofweek dayofyear div e eif endswith exp floor formattime hour hypot indexof isfinite isnan isnotnull isnull "
    "length like ln log log10 log2 lower matches max millisecond min minute minuteofday month pi pow regexcontains "
    "regexextract regexreplace replace round second sign sin sinh splitpart sqrt startof startswith strcontains "
    "strlen substring tan tanh toboolean todegrees todouble tofloat tointeger tolong toradians tostring totimestamp "
    "trim upper week weekday year ";
constexpr const char* kReleasedTransports = " file tcpserver tcpclient mqtt kafka http ";
constexpr const char* kReleasedFormats = " csv simplecsv json protobuf ";

void addConnectors(Catalogue& catalogue) {
  addSources(catalogue);
  addSinks(catalogue);
  for (const auto make : {fileTransport, tcpServerTransport, tcpClientTransport}) catalogue.add(make());
  catalogue.add(timerTransport());
#ifdef NOSTOS_WITH_MQTT
  catalogue.add(mqttTransport());
#endif
#ifdef NOSTOS_WITH_KAFKA
  catalogue.add(kafkaTransport());
#endif
#ifdef NOSTOS_WITH_HTTP
  catalogue.add(httpTransport());
  catalogue.add(alertmanagerTransport());
#endif
#ifdef NOSTOS_WITH_SQLITE
  catalogue.add(sqliteTransport());
#endif
#ifdef NOSTOS_WITH_POSTGRESQL
  catalogue.add(postgresqlTransport());
#endif
  for (const auto make : {csvFormat, simpleCsvFormat, jsonFormat, protobufFormat, linesFormat, regexFormat,
                          accessLogFormat, influxFormat}) {
    catalogue.add(make());
  }
}

}  // namespace

Catalogue Catalogue::builtin() {
  Catalogue catalogue;
  addFunctions(catalogue);
  addConnectors(catalogue);
  addRowOperators(catalogue);
  addWindows(catalogue);
  addAggregates(catalogue);
  addCombiningOperators(catalogue);
  addRelationalOperators(catalogue);
  addPatterns(catalogue);
  addAlertOperators(catalogue);
  addOdysseusOperators(catalogue);

  const auto markNewer = [&](std::string_view kind, const auto& entries, const char* released) {
    for (const auto& [name, spec] : entries) {
      if (!absl::StrContains(released, " " + name + " "))
        catalogue.replaceable_.push_back(fmt::format("{} {}", kind, name));
    }
  };
  markNewer("operator", catalogue.operators_, kReleasedOperators);
  markNewer("aggregate", catalogue.aggregates_, kReleasedAggregates);
  markNewer("function", catalogue.functions_, kReleasedFunctions);
  markNewer("transport", catalogue.transports_, kReleasedTransports);
  markNewer("format", catalogue.formats_, kReleasedFormats);
  return catalogue;
}

}  // namespace nostos
