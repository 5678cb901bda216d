/* The algebra as JSON; docs/algebra.md gives the form. Both directions report through the parser,
 * whose statement holds the text. */
#pragma once

#include "sql/parser.h"

/* The tree has every property that the parser's own have, so the binder may trust it. */
const Node *algebra_from_json(Parser *parser, Slice text);
/* Refuses a statement that has no JSON form. */
const char *algebra_to_json(Parser *parser, const Node *statement);
