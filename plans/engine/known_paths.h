// A source or sink is known by its path as written, so another spelling of that path is given the earlier one.
#pragma once

#include "nostos/catalogue.h"

namespace nostos {

/// For Call::recall, which gives the spelling under which a checkpoint or a running query uses that file.
std::string spellingKeyOf(const std::string& path);
/// Respells the call's files as `call.recall` knows them.
void respellKnownPaths(const OperatorSpec& spec, Call& call);

}  // namespace nostos
