/* Publishing local tables as Iceberg tables. */
#pragma once

#include "command/command.h"

/* PUBLISH TABLE and UNPUBLISH TABLE. */
MUST_USE bool command_publish(Command *command, Error *error);

/* Starts the thread that keeps the schedules, and that first deletes the files of the Iceberg
 * writes that a crash cut short. Call it before any statement runs; the arena stops it, and must
 * end before the instance closes. */
MUST_USE bool publisher_start(Arena *arena, Instance *instance, Error *error);
