// ACCESS, CSVFILESOURCE and HEARTBEAT.
#pragma once

#include "nostos/catalogue.h"

namespace nostos {

void addSources(Catalogue& catalogue);

/// Whether a source upstream of the stream reads the file at `path`.
bool readsFile(const Stream& stream, const std::string& path);

}  // namespace nostos
