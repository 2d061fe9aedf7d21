// CREATE ALERT, from its text to the ALERT operator.
#pragma once

#include "plans/sql/parser.h"
#include "plans/sql/translation.h"

namespace nostos::sql {

struct AlertStatement {
  /// ON is its FROM.
  Select rows;
  std::vector<SelectItem> keys{};
  std::vector<SelectItem> reports{};
  /// By ALERT's names for them.
  std::vector<std::pair<std::string, Syntax>> conditions{};
  Parameters durations{};
};

/// From ON to the end of its clauses.
AlertStatement parseAlert(Parser& parser);
Stream translateAlert(Translation& translation, const AlertStatement& alert);

}  // namespace nostos::sql
