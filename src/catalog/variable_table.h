/* Every system variable: its default, and which values it takes. Private to variables.c. */
#pragma once

#include "catalog/variables.h"

typedef enum VariableKind {
    VARIABLE_BOOLEAN, /* kept as "ON" or "OFF" */
    VARIABLE_NUMBER,
    VARIABLE_TEXT,
} VariableKind;

enum {
    VARIABLE_GLOBAL_ONLY = 1 << 0,
    VARIABLE_SESSION_ONLY = 1 << 1,
    VARIABLE_READ_ONLY = 1 << 2,
    /* MySQL lets it change, and results would change with it; Tarn takes only the default. */
    VARIABLE_FIXED = 1 << 3,
    VARIABLE_NULLABLE = 1 << 4,
    VARIABLE_DECODED = 1 << 5, /* into the bool or uint64_t at `offset` in Settings */
};

typedef struct Variable {
    const char *name;
    VariableKind kind;
    const char *initial;
    unsigned flags;
    size_t offset;
    uint64_t least; /* numbers are brought into this range, with a warning; `most` 0 is no limit */
    uint64_t most;
    /* Checks a text, and replaces it by its usual spelling. */
    bool (*check)(Session *session, Arena *arena, const char **text, Error *error);
    /* For a value that the server works out rather than keeps. */
    const char *(*compute)(const Session *session, Arena *arena);
    void (*decode)(Settings *settings, const char *text);
} Variable;

/* In order of name. */
extern const Variable variable_table[];
extern const size_t variable_count;
