// What is stored on disk: a mark of its kind, the format's number, the content, and a CRC-32 of all that.
#pragma once

#include <functional>

#include "nostos/archive.h"

namespace nostos {

std::string sealed(std::string_view mark, const std::function<void(Archive&)>& save);

/// Throws UsageError for the format of a later version.
void checkFormatIsKnown(std::uint32_t format);

/// An archive that loads the content. Throws DataError if the bytes are damaged, and UsageError for a later format.
Archive unsealed(std::string_view mark, std::string_view bytes);

}  // namespace nostos
