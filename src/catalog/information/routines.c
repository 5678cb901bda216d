/* The rows of ROUTINES and PARAMETERS: the stored functions that have a body in SQL. */
#include "catalog/access.h"
#include "catalog/character_sets.h"
#include "catalog/functions.h"
#include "catalog/information/parts.h"

static bool each_function(Listing *listing, const char *database,
                          bool (*add)(Listing *, const StoredFunction *, Error *), Error *error) {
    Session *session = listing->session;
    const char *catalog = listing->request->catalog ? listing->request->catalog : session->catalog;
    if (!access_may_on(session, PRIVILEGE_EXECUTE, securable_database(catalog, database))) {
        return true;
    }
    StoredFunctions functions = {0};
    bool added =
        functions_list(session, listing->arena,
                       (ObjectName){.catalog = catalog, .database = database}, &functions, error);
    for (size_t i = 0; added && i < functions.count; i++) {
        added = functions.items[i].java_class || add(listing, &functions.items[i], error);
    }
    return added;
}

static bool add_routine(Listing *listing, const StoredFunction *function, Error *error) {
    const Value *type = type_values(listing->arena, function->result);
    Value name = value_text(function->name);
    Value collation = value_text(collation_name(COLLATION_BINARY));
    return ADD_ROW(listing, error, name, value_text("def"), value_text(function->database), name,
                   value_text("FUNCTION"), TYPE_VALUES(type), value_text("SQL"),
                   value_text(arena_printf(listing->arena, "RETURN %s", function->body)), NO_VALUE,
                   value_text("SQL"), value_text("SQL"), value_text("NO"),
                   value_text("CONTAINS SQL"), NO_VALUE, value_text("INVOKER"), NO_VALUE, NO_VALUE,
                   value_text(function->sql_mode),
                   value_text(function->comment ? function->comment : ""), value_text(""),
                   value_text("utf8mb4"), collation, collation);
}

/* Position 0 is the result. */
static bool add_parameters(Listing *listing, const StoredFunction *function, Error *error) {
    bool added = true;
    for (size_t i = 0; added && i <= function->parameters.count; i++) {
        Field field = i > 0 ? function->parameters.items[i - 1] : (Field){.type = function->result};
        const Value *type = type_values(listing->arena, field.type);
        added = ADD_ROW(listing, error, value_text("def"), value_text(function->database),
                        value_text(function->name), value_integer((int64_t)i),
                        value_text(i > 0 ? "IN" : NULL), value_text(field.name), TYPE_VALUES(type),
                        value_text("FUNCTION"));
    }
    return added;
}

bool list_routines(Listing *listing, const char *database, Error *error) {
    return each_function(listing, database, add_routine, error);
}

bool list_parameters(Listing *listing, const char *database, Error *error) {
    return each_function(listing, database, add_parameters, error);
}
