/* The ORC types of a file that is being written. */
#pragma once

#include "format/orc/file.h"
#include "format/writer.h"

typedef struct OrcNode {
    const Field *field;
    OrcKind kind;
    VECTOR(uint32_t) children;
} OrcNode;
/* Depth first, from the whole row. */
typedef VECTOR(OrcNode) OrcNodes;

MUST_USE bool orc_plan_types(Arena *arena, const FileShape *shape, OrcNodes *nodes, Error *error);
/* Appends them to a footer. */
void orc_append_types(Arena *arena, const FileShape *shape, const OrcNodes *nodes, Buffer *footer);
/* WriterFormat.stored_sql */
const char *orc_stored_sql(Arena *arena, const FileShape *shape, const char *sql, Type type);
