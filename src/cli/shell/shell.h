/* What the files of `tarn sql` share. */
#pragma once

#include "cli/shell/output.h"
#include "cli/shell/split.h"

typedef struct Shell {
    Arena *arena;
    Link *link;
    OutputFormat format;
    bool interactive;
    Splitter splitter;
    const char *catalog;
    const char *database; /* or NULL */
} Shell;

/* run.c: runs a statement, and writes its results. */
MUST_USE bool shell_run(Shell *shell, const Statement *statement, Error *error);
/* Learns the session's dialect, catalog and database. */
MUST_USE bool shell_refresh(Shell *shell, Error *error);

/* terminal.c: prompts until the user leaves. Fails only if the connection is lost. */
MUST_USE bool shell_interact(Shell *shell, Error *error);

/* complete.c: in order, the names and keywords that could finish the word before the cursor.
 * `statement` is all that has been typed of it; `typed` receives the word's last part. */
TextList shell_complete(Shell *shell, Arena *arena, Slice before_cursor, Slice statement,
                        Slice *typed);
