// Parsing one JSON object, and one of its values as a column's.
#pragma once

#include <simdjson.h>

#include "nostos/format.h"

namespace nostos {

/// The object is good until this thread parses another. Python's bare NaN and Infinity are read as strings.
std::optional<simdjson::dom::object> parseObject(std::string_view text, std::string& problem);
std::string textOf(simdjson::dom::element value);
/// On a mismatch it appends nothing.
bool appendJsonValue(const ValueReader& values, Decoded& out, Column& column, simdjson::dom::element value,
                     Mismatch& mismatch);

}  // namespace nostos
