/* Rows on the wire: as text for a query, in binary for a prepared statement. */
#pragma once

#include "algebra/rows.h"

void row_append_text(Buffer *packet, const ResultColumns *columns, const Value *values,
                     const TimeZone *zone);
/* Fails for a date that the binary form cannot hold. */
MUST_USE bool row_append_binary(Buffer *packet, const ResultColumns *columns, const Value *values,
                                const TimeZone *zone, Error *error);
