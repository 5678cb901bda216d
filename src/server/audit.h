/* The audit log: who logged in, and which tables each statement named, with its outcome.
 * Any thread may write to it. */
#pragma once

#include "catalog/session.h"

typedef struct Audit Audit;

/* Appends to audit.log in the data folder. The arena closes it. */
Audit *audit_open(Arena *arena, const Instance *instance, Error *error);

/* `failure` is NULL for a success. */
void audit_login(Audit *audit, const Session *session, const char *user, const Error *failure);
/* The text has its secrets masked. */
void audit_statement(Audit *audit, const Session *session, const char *text, const Error *failure);

bool audit_is_denial(ErrorCode code);
