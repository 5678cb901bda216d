/* Facts about the connection, and about a value's type. All are constants of the statement. */
#include "plan/typing/function.h"
#include "plan/typing/operand.h"

enum {
    CATALOG,
    DATABASE,
    USER,
    CURRENT_USER,
    VERSION,
    CONNECTION_ID,
    LAST_INSERT_ID,
    ROW_COUNT,
    FOUND_ROWS,
};

enum {
    NAME_LENGTH = 288 /* MySQL's longest user@host */
};

static Expression *build_fact(Typing *typing, const Function *function, Expressions arguments,
                              Error *error) {
    if (arguments.count > 0) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Tarn does not support LAST_INSERT_ID() with an "
                  "argument. Keep the value in a user variable");
        return NULL;
    }
    const Value facts[] = {
        [CATALOG] = value_text(typing->catalog),
        [DATABASE] = value_text(typing->database),
        [USER] = value_text(typing->user),
        [CURRENT_USER] = value_text(typing->current_user),
        [VERSION] = value_text(typing->version),
        [CONNECTION_ID] = value_unsigned(typing->connection_id),
        [LAST_INSERT_ID] = value_unsigned(typing->last_insert_id),
        [ROW_COUNT] = value_integer(typing->row_count),
        [FOUND_ROWS] = value_integer(typing->found_rows),
    };
    Value fact = value_copy(typing->arena, facts[function->variant]);
    return expression_constant(typing->arena, fact,
                               function->variant <= VERSION ? type_sized(TYPE_VARCHAR, NAME_LENGTH)
                                                            : value_type(fact));
}

/* `variant` is set for COLLATION, and not for CHARSET. */
static Expression *build_encoding(Typing *typing, const Function *function, Expressions arguments,
                                  Error *error) {
    (void)error;
    Type type = arguments.items[0]->type;
    const char *collation =
        type.collation == COLLATION_IGNORING_CASE ? "utf8mb4_0900_ai_ci" : "utf8mb4_0900_bin";
    const char *name = function->variant ? collation : "utf8mb4";
    return text_constant(typing, type_is_text(type) ? name : "binary");
}

const Function information_functions[] = {
    {"current_catalog", "", .build = build_fact, .variant = CATALOG},
    {"database", "", .build = build_fact, .variant = DATABASE},
    {"user", "", .build = build_fact, .variant = USER},
    {"current_user", "", .build = build_fact, .variant = CURRENT_USER},
    {"version", "", .build = build_fact, .variant = VERSION},
    {"connection_id", "", .build = build_fact, .variant = CONNECTION_ID},
    {"last_insert_id", "|a", .build = build_fact, .variant = LAST_INSERT_ID},
    {"row_count", "", .build = build_fact, .variant = ROW_COUNT},
    {"found_rows", "", .build = build_fact, .variant = FOUND_ROWS},
    {"charset", "a", .build = build_encoding, .variant = false},
    {"collation", "a", .build = build_encoding, .variant = true},
    {0},
};
