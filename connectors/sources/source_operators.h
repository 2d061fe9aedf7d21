// ACCESS, CSVFILESOURCE and HEARTBEAT.
#pragma once

#include "nostos/catalogue.h"

namespace nostos {

void addSources(Catalogue& catalogue);

}  // namespace nostos
