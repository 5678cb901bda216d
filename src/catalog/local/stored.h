/* Definitions as the system schema keeps them: JSON, in a form that must stay readable for ever.
 * Private to catalog/local. */
#pragma once

#include "catalog/local/catalog.h"

const char *stored_database_text(Arena *arena, const LocalDatabase *database);
const char *stored_table_text(Arena *arena, const LocalTable *table);

/* NULL if the text is damaged. */
LocalDatabase *stored_database_read(Arena *arena, Slice text);
LocalTable *stored_table_read(Arena *arena, Slice text);
