#include "connectors/http/http_transports.h"

#include "connectors/builtin_connectors.h"
#include "nostos/message_sink.h"

namespace nostos {
namespace {

using HttpRole = ParameterSpec::Role;

std::vector<ParameterSpec> postingAnd(std::vector<ParameterSpec> own) {
  own.insert(
      own.begin(),
      {ParameterSpec::of(HttpRole::Url, "url", "HTTP and Alertmanager: where rows are posted.").locating(),
       ParameterSpec::of(HttpRole::Secret, "urlEnv",
                         "HTTP: the environment variable that holds a URL with a secret in it.")
           .locating(),
       ParameterSpec::of(HttpRole::Secret, "authorizationEnv",
                         "HTTP: the environment variable that holds the Authorization header's value."),
       ParameterSpec::of(HttpRole::FileRead, "caFile", "HTTP: the certificates to trust in place of the system's."),
       ParameterSpec::of(HttpRole::TimeSpan, "timeout", "HTTP: how long one attempt may take. 5 seconds by default.")});
  return DeliveryOptions::parametersAfter(std::move(own));
}

}  // namespace

TransportSpec httpTransport() {
  return {.name = "HTTP",
          .help = "Takes rows that are posted to a port, or posts them to a URL.",
          .sourceParameters = {ParameterSpec::of(HttpRole::Host, "host", "HTTP: 127.0.0.1 by default.").locating(),
                               ParameterSpec::of(HttpRole::Port, "port", "HTTP: the port to listen on.").locating(),
                               ParameterSpec::of(
                                   HttpRole::Secret, "tokenEnv",
                                   "HTTP: the environment variable that holds the token which senders must show."),
                               {"spoolMegabytes", "integer",
                                "HTTP: how much may wait before senders get status 429. 16 by default."}},
          .bindSource = bindHttpSource,
          .sinkParameters = postingAnd(
              {{"retries", "integer", "HTTP: further attempts for a row, after pauses that double. 5 by default."},
               ParameterSpec::of(HttpRole::TimeSpan, "groupWait",
                                 "HTTP: rows that come within this time of the first are one post."),
               {"groupBy", "columns", "HTTP: only rows that agree in these are grouped."}}),
          .bindSink = bindHttpSink};
}

TransportSpec alertmanagerTransport() {
  return {.name = "Alertmanager",
          .help = "Keeps Prometheus's Alertmanager told of the alerts that are firing. It takes no `protocol`.",
          .sinkParameters = postingAnd(
              {{"labels", "columns",
                "Alertmanager: those that tell alerts apart. By default `severity` and those before `state`."},
               ParameterSpec::of(HttpRole::TimeSpan, "repeat",
                                 "Alertmanager: how often firing alerts are sent again. 1 minute by default.")}),
          .bindRowSink = bindAlertmanagerSink};
}

}  // namespace nostos
