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

/* objects.c */
MUST_USE bool show_databases(Command *command, Error *error);
MUST_USE bool show_tables(Command *command, Error *error);
MUST_USE bool show_columns(Command *command, Error *error);
MUST_USE bool show_index(Command *command, Error *error);

/* create.c */
MUST_USE bool show_create_database(Command *command, Error *error);
MUST_USE bool show_create_function(Command *command, Error *error);
MUST_USE bool show_create_table(Command *command, Error *error);

/* information.c */
MUST_USE bool show_information(Command *command, Error *error);
