/* The metastore entry that stands for a local table. */
#pragma once

#include "catalog/sync/state.h"

/* Which server made a placeholder or database, and by which intent it last changed it. */
#define PARAMETER_TENANT_ID "ob.tenant_id"
#define PARAMETER_CHANGE_ID "ob.change_id"
#define PARAMETER_TABLE_ID "ob.table_id"

/* 0 if absent, or not a number. */
int64_t placeholder_number(const Properties *parameters, const char *key);
void placeholder_set_number(Arena *arena, Properties *parameters, const char *key, int64_t number);

/* These take NULL for no entry. */
bool placeholder_is_own(const Sync *sync, const MetaTable *entry);
bool placeholder_stands_for(const Sync *sync, const MetaTable *entry, int64_t table_id);
/* The local table of that name, if the entry is its placeholder. */
const LocalTable *placeholder_live_table(const Sync *sync, Arena *arena, const MetaTable *entry);
/* For messages: "a view", "a placeholder of another Tarn server (...)". */
const char *placeholder_describe(const Sync *sync, Arena *arena, const MetaTable *entry);

MUST_USE bool placeholder_check_database_name(const char *name, Error *error);
/* Refuses a name that the metastore cannot hold. */
MUST_USE bool placeholder_check_names(const LocalTable *table, Error *error);

/* `existing` (or NULL) supplies what others have added to the entry, such as its owner. */
MetaTable *placeholder_make(const Sync *sync, Arena *arena, const LocalTable *table,
                            const MetaTable *existing);
/* How an entry differs from the table's placeholder, or NULL if it does not. */
const char *placeholder_difference(const Sync *sync, Arena *arena, const LocalTable *table,
                                   const MetaTable *entry);
