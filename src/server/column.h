/* How a column's type is described to a client. */
#pragma once

#include "algebra/rows.h"
#include "server/protocol.h"

WireType column_wire_type(Type type);
void column_append_definition(Buffer *packet, const ResultColumn *column);
