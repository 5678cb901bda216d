/* The program's commands. Each takes its own name as argv[0]. */
#pragma once

#include "catalog/instance.h"

enum {
    DEFAULT_PORT = 2881
};
#define DEFAULT_BIND_ADDRESS "127.0.0.1"

/* ERROR_WRONG_USAGE makes main print the usage as well. */
MUST_USE bool cli_serve(Arena *arena, int argc, char **argv, Error *error);
MUST_USE bool cli_demo(Arena *arena, int argc, char **argv, Error *error);
MUST_USE bool cli_sql(Arena *arena, int argc, char **argv, Error *error);
MUST_USE bool cli_doctor(Arena *arena, int argc, char **argv, Error *error);

MUST_USE bool cli_read_port(const char *flag, const char *text, uint16_t *port, Error *error);

/* An instance that can run statements. The arena closes it. */
Instance *cli_open_instance(Arena *arena, const InstanceOptions *options, Error *error);
