// Prints a syntax tree in PQL's spelling, for `explain`. No plan is built from that text.
#pragma once

#include "nostos/call.h"
#include "operators/expressions/syntax.h"

namespace nostos {

/// PQL that reads back as the same expression.
std::string syntaxText(const Syntax& syntax);

/// The tree as a parameter's value. Its text is shorter than syntaxText: an interval shows as a count of `unit`.
/// Checkpoints of format 1 know an operator by that text, so it must stay as it is.
Literal literalOf(Syntax syntax, Duration unit);
/// For a parameter where PQL reads a column's name whatever characters it has: the same tree, with a text that no
/// column is called.
Literal shownApartFromNames(Literal expression, const Schema& schema);

}  // namespace nostos
