// Each family adds its own entries to the built-in catalogue.
#pragma once

namespace nostos {

class Catalogue;

void addFunctions(Catalogue& catalogue);

void addRowOperators(Catalogue& catalogue);
void addWindows(Catalogue& catalogue);
void addAggregates(Catalogue& catalogue);
void addCombiningOperators(Catalogue& catalogue);
void addRelationalOperators(Catalogue& catalogue);
void addAlertOperators(Catalogue& catalogue);
void addOdysseusOperators(Catalogue& catalogue);
void addPatterns(Catalogue& catalogue);

}  // namespace nostos
