/* The names of character sets and collations. All text is UTF-8. */
#pragma once

#include "algebra/type.h"
#include "base/error.h"

/* "utf8mb4" or "utf8mb3". NULL for any other, with the reason. */
const char *character_set_find(const char *name, Error *error);
/* Takes the _bin and _ci collations of those two. */
MUST_USE bool collation_find(const char *name, Collation *collation, Error *error);
const char *collation_name(Collation collation);
