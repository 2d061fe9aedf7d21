// The catalogue as text for people.
#pragma once

#include "nostos/catalogue.h"

namespace nostos {

std::string catalogueOverview(const Catalogue& catalogue);
/// Everything of that name: an operator, an aggregate function, a function. Throws UsageError if there is none.
std::string helpOn(const Catalogue& catalogue, const std::string& name);
/// docs/reference.md.
std::string referenceMarkdown(const Catalogue& catalogue);

}  // namespace nostos
