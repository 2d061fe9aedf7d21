// What a call names that Nostos does not have. It takes no bound inputs, so a whole script can be searched after its
// first error.
#pragma once

#include "nostos/catalogue.h"

namespace nostos {

void findLacks(Call call, std::vector<PlanError>& lacks);

}  // namespace nostos
