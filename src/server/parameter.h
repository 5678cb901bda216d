/* A prepared statement's parameters, as a client sends them. */
#pragma once

#include "algebra/value.h"
#include "base/error.h"
#include "server/protocol.h"

typedef struct ParameterType {
    WireType type;
    bool is_unsigned;
} ParameterType;

/* Text is a view of the packet. The caller checks the cursor for a packet cut short. */
MUST_USE bool parameter_take(Cursor *packet, ParameterType type, Value *value, Error *error);
/* The value of a parameter that was sent as a run of bytes. */
Value parameter_from_bytes(ParameterType type, Slice bytes);
