/* tarn restore BACKUP --data DIR [--replace-original] */
#pragma once

#include "cli/cli.h"

MUST_USE bool cli_restore(Arena *arena, int argc, char **argv, Error *error);
