#pragma once

#include "nostos/format.h"

namespace nostos {

std::shared_ptr<const InputFormat> bindJsonInput(Options& options, const Schema& schema, const ValueReader& values);
/// Shows the members of the sample's objects, nested ones by dotted name.
void surveyJson(Options& options, const Sample& sample, Survey& survey);

/// For a sink with `template` or `nested`.
EncoderFactory bindShapedJson(Options& options, const StreamInfo& stream, std::optional<bool> timesAsNumbers);

}  // namespace nostos
