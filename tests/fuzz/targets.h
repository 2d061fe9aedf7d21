// Each target feeds bytes to one of our parsers. It may be refused with a nostos::Error, and nothing else may happen.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace nostos {

/// By name. Each says whether the bytes were accepted.
const std::map<std::string, bool (*)(std::string_view)>& fuzzTargets();

}  // namespace nostos
