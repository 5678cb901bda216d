/* Statements that the engine runs: queries, DML on local tables, EXPLAIN and DO. */
#pragma once

#include "command/command.h"

MUST_USE bool command_query(Command *command, Error *error);
MUST_USE bool command_modify(Command *command, Error *error);
MUST_USE bool command_explain(Command *command, Error *error);
MUST_USE bool command_do(Command *command, Error *error);

/* For PREPARE. */
MUST_USE bool command_describe_query(Command *command, Error *error);
MUST_USE bool command_describe_modify(Command *command, Error *error);

/* The value of an expression outside any FROM, with the statement's parameters. */
MUST_USE bool command_evaluate(const Command *command, const Node *expression, const Field *target,
                               Value *value, Error *error);
