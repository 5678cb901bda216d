/* VERSION AS OF and TIMESTAMP AS OF. */
#pragma once

#include "plan/binder.h"

/* Moves the source of a table's name to the snapshot that the relation asks for, if any. */
Source *bind_time_travel(Scope *scope, const Relation *relation, Source *source,
                         Source *(*source_of_lake)(Binder *binder, Table *table), Error *error);
