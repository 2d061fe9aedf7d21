#include "connectors/influx/influx_format.h"

#include "connectors/builtin_connectors.h"

namespace nostos {

FormatSpec influxFormat() {
  return {
      .name = "Influx",
      .help = "InfluxDB's line protocol, with `measurement`, the tags, the fields and `time` as columns.",
      .sinkParameters = {{"measurement", "name", "Influx: for rows without that column. By default the sink's name."},
                         {"tags", "columns", "Influx: the columns that are tags. By default those of text."}},
      .defaults = {{"baseTimeUnit", "NANOSECONDS"}},
      .recognizes = [](Options& /*options*/, const auto& sample) { return isLineProtocol(sample()); },
      .survey = surveyLineProtocol,
      .bindInput = bindInfluxInput,
      .spoilsValues = true,
      .bindOutput = bindInfluxOutput};
}

}  // namespace nostos
