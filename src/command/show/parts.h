/* The kinds of SHOW, and what they share. Private to command/show. */
#pragma once

#include "command/command.h"
#include "command/names.h"

/* A result column: text, unless `is_number`. */
typedef struct Heading {
    const char *name;
    bool is_number;
} Heading;

MUST_USE bool show_begin(const Command *command, const Heading *headings, size_t count,
                         Error *error);
#define SHOW_ROW(command, error, ...)                                                              \
    ((command)->sink->row((command)->sink, (const Value[]){__VA_ARGS__}, (error)))

/* server.c */
MUST_USE bool show_variables(Command *command, Error *error);
MUST_USE bool show_status(Command *command, Error *error);
MUST_USE bool show_warnings(Command *command, Error *error);
MUST_USE bool show_parameters(Command *command, Error *error);
MUST_USE bool show_engines(Command *command, Error *error);
MUST_USE bool show_character_sets(Command *command, Error *error);
MUST_USE bool show_collations(Command *command, Error *error);

/* objects.c */
MUST_USE bool show_databases(Command *command, Error *error);
MUST_USE bool show_tables(Command *command, Error *error);
MUST_USE bool show_table_status(Command *command, Error *error);
MUST_USE bool show_columns(Command *command, Error *error);
MUST_USE bool show_index(Command *command, Error *error);

/* create.c */
MUST_USE bool show_create_database(Command *command, Error *error);
MUST_USE bool show_create_table(Command *command, Error *error);
/* "CURRENT_TIMESTAMP", with the column's precision. */
const char *show_now(Arena *arena, Type type);
/* As DESC gives it; NULL for none. */
const char *show_default(const Command *command, const LocalColumn *column);
