/* While a statement runs, a second thread turns Ctrl-C into KILL QUERY, and shows the statement's
 * progress if standard error is a terminal. That thread has the link's side connection. */
#pragma once

#include "cli/shell/link.h"

typedef struct Watch Watch;

Watch *watch_start(Link *link);
bool watch_was_interrupted(const Watch *watch);
/* Call before writing to standard output: if that is the terminal too, the bar goes for good. */
void watch_make_room(Watch *watch);
/* Frees it, and tells whether Ctrl-C was pressed. */
bool watch_stop(Watch *watch);
