#include "catalog/character_sets.h"

const char *character_set_find(const char *name, Error *error) {
    if (name_equals(name, "utf8mb4")) {
        return "utf8mb4";
    }
    if (name_equals(name, "utf8mb3") || name_equals(name, "utf8")) {
        return "utf8mb3";
    }
    error_set(error, ERROR_UNKNOWN_CHARACTER_SET,
              "Unknown character set: '%s'. All text is UTF-8: use utf8mb4", name);
    return NULL;
}

bool collation_find(const char *name, Collation *collation, Error *error) {
    bool is_utf8 = name_like(name, "utf8\\_%") || name_like(name, "utf8mb3\\_%") ||
                   name_like(name, "utf8mb4\\_%");
    if (is_utf8 && name_like(name, "%\\_bin")) {
        *collation = COLLATION_BINARY;
        return true;
    }
    if (is_utf8 && name_like(name, "%\\_ci")) {
        *collation = COLLATION_IGNORING_CASE;
        return true;
    }
    return fail(error, ERROR_UNKNOWN_COLLATION, "Unknown collation: '%s'. Use %s or %s", name,
                collation_name(COLLATION_BINARY), collation_name(COLLATION_IGNORING_CASE));
}

const char *collation_name(Collation collation) {
    return collation == COLLATION_BINARY ? "utf8mb4_0900_bin" : "utf8mb4_0900_ai_ci";
}
