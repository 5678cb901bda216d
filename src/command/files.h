/* Statements that move rows between tables and files that the user names. */
#pragma once

#include "command/command.h"

/* MySQL's LOAD DATA INFILE and SELECT ... INTO OUTFILE. */
MUST_USE bool command_load_data(Command *command, Error *error);
MUST_USE bool command_select_outfile(Command *command, Error *error);

/* Hive's LOAD DATA INPATH. */
MUST_USE bool command_load_path(Command *command, Error *error);
/* Hive's INSERT OVERWRITE DIRECTORY, and several INSERTs after one FROM. */
MUST_USE bool command_multi_insert(Command *command, Error *error);
