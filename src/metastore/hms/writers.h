/* The HMS methods that only writers and function lookups use. */
#pragma once

#include "metastore/lock.h"

/* locks.c */
bool hms_lock(MetaCall *call, MetaLock *lock, Error *error);
bool hms_heartbeat(MetaCall *call, const MetaLock *lock, Error *error);
bool hms_unlock(MetaCall *call, const MetaLock *lock, Error *error);
/* partitions.c */
bool hms_set_statistics(MetaCall *call, const MetaTable *table, const MetaStatistics *statistics,
                        Error *error);
/* functions.c */
bool hms_list_functions(MetaCall *call, const char *database, TextList *names, Error *error);
bool hms_find_function(MetaCall *call, const char *database, const char *name,
                       MetaFunction **function, Error *error);
