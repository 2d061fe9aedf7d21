// InfluxDB's line protocol: `measurement,tag=a field=1.5,count=2i,note="text" 1710496800000000000`.
#pragma once

#include "nostos/format.h"

namespace nostos {

bool isLineProtocol(const Sample& sample);
void surveyLineProtocol(Options& options, const Sample& sample, Survey& survey);
std::shared_ptr<const InputFormat> bindInfluxInput(Options& options, const Schema& schema, const ValueReader& values);
EncoderFactory bindInfluxOutput(Options& options, const StreamInfo& stream, bool intervals);

}  // namespace nostos
