/* The rows of COLUMNS, and of the views of keys. */
#include "catalog/information/describe.h"
#include "catalog/information/parts.h"
#include "metastore/hive_type.h"
#include "table/table.h"

#include <string.h>

enum {
    BYTES_PER_CHARACTER = 4,
    UUID_LENGTH = 36,
};

typedef struct Measures {
    Value characters;
    Value bytes;
    Value precision;
    Value scale;
    Value fraction;
} Measures;

static Measures measure(Type type) {
    static const int DIGITS[TYPE_UNSUPPORTED + 1] = {
        [TYPE_BOOLEAN] = 3, [TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5, [TYPE_MEDIUMINT] = 7,
        [TYPE_INT] = 10,    [TYPE_BIGINT] = 19, [TYPE_FLOAT] = 12,   [TYPE_DOUBLE] = 22};
    if (DIGITS[type.kind] > 0) {
        return (Measures){.precision = value_integer(
                              DIGITS[type.kind] + (type.kind == TYPE_BIGINT && type.is_unsigned)),
                          .scale = type_is_floating(type) ? NO_VALUE : value_integer(0)};
    }
    if (type.kind == TYPE_DECIMAL) {
        return (Measures){.precision = value_integer(type.precision),
                          .scale = value_integer(type.scale)};
    }
    if (type.kind == TYPE_BIT) {
        return (Measures){.precision = value_integer(type.length)};
    }
    if (type_is_temporal(type)) {
        return (Measures){.fraction =
                              type.kind == TYPE_DATE ? NO_VALUE : value_integer(type.scale)};
    }
    if (type.kind == TYPE_TEXT || type_is_binary(type)) {
        return (Measures){.characters = value_integer(type.length),
                          .bytes = value_integer(type.length)};
    }
    if (!describe_collation(type)) {
        return (Measures){0};
    }
    bool has_members = type.kind == TYPE_ENUM || type.kind == TYPE_SET;
    int64_t length = has_members              ? (int64_t)describe_members_width(type)
                     : type.kind == TYPE_UUID ? UUID_LENGTH
                                              : type.length;
    return (Measures){.characters = value_integer(length),
                      .bytes = value_integer(length * BYTES_PER_CHARACTER)};
}

const Value *type_values(Arena *arena, Type type) {
    const char *name = type_name(arena, type);
    const char *collation = describe_collation(type);
    Measures measures = measure(type);
    Value values[TYPE_VALUE_COUNT] = {value_text_slice((Slice){name, strcspn(name, "(< ")}),
                                      measures.characters,
                                      measures.bytes,
                                      measures.precision,
                                      measures.scale,
                                      measures.fraction,
                                      value_text(collation ? "utf8mb4" : NULL),
                                      value_text(collation),
                                      value_text(name)};
    return arena_copy(arena, values, sizeof values);
}

static bool add_column(Listing *listing, const Listed *listed, const LocalTable *table,
                       size_t index, const char *privileges, Error *error) {
    Arena *arena = listing->arena;
    const LocalColumn *column = &table->columns.items[index];
    const Field *field = &column->field;
    const Value *type = type_values(arena, field->type);
    return ADD_ROW(listing, error, TABLE_NAMES(listed), value_text(field->name),
                   value_integer((int64_t)index + 1),
                   value_text(describe_default(listing->session, arena, column)),
                   value_text(field->required ? "NO" : "YES"), TYPE_VALUES(type),
                   value_text(describe_key(table, column)),
                   value_text(describe_extra(arena, column)), value_text(privileges),
                   value_text(field->comment ? field->comment : ""), value_text(""));
}

static bool stops_listing(const Listing *listing, const Error *error) {
    return error->code == ERROR_METASTORE || error->code == ERROR_KERBEROS ||
           !cancel_check(&listing->session->cancel, &(Error){0});
}

/* A lake table's files may know its columns better than the metastore does. One table that cannot
 * be opened must not hide the others from a tool, so it gets the metastore's, with a warning. */
static const LocalTable *open_remote(Listing *listing, const Listed *listed, Error *error) {
    Arena *arena = listing->arena;
    Resolved resolved = {0};
    if (resolve_definition(listing->session, arena, listed->name, &resolved, error)) {
        return resolved.local ? resolved.local
                              : describe_lake_columns(arena, &resolved.lake->columns);
    }
    if (stops_listing(listing, error)) {
        return NULL;
    }
    session_warn(listing->session, WARNING_WARNING, error->code,
                 "The columns of '%s.%s' are as the metastore lists them: %s",
                 listed->name.database, listed->name.table, error->message);
    Fields columns = hive_columns_to_fields(arena, &listed->remote->storage.columns);
    Fields keys = hive_columns_to_fields(arena, &listed->remote->partition_keys);
    for (size_t i = 0; i < keys.count; i++) {
        vector_push(arena, &columns, keys.items[i]);
    }
    return describe_lake_columns(arena, &columns);
}

bool list_columns(Listing *listing, const Listed *table, Error *error) {
    const LocalTable *definition = table->local ? table->local : open_remote(listing, table, error);
    const char *privileges = describe_privileges(listing->session, listing->arena, table->name);
    bool added = definition != NULL;
    for (size_t i = 0; added && i < definition->columns.count; i++) {
        added = add_column(listing, table, definition, i, privileges, error);
    }
    return added;
}

bool list_index_parts(Listing *listing, const Listed *table, Error *error) {
    bool added = true;
    for (size_t i = 0; i < table->local->keys.count; i++) {
        const LocalKey *key = &table->local->keys.items[i];
        for (size_t j = 0; added && j < key->parts.count; j++) {
            LocalKeyPart part = key->parts.items[j];
            const Field *field = &local_column_by_id(table->local, part.column_id)->field;
            added = ADD_ROW(
                listing, error, TABLE_NAMES(table), value_integer(key->kind == LOCAL_KEY_PLAIN),
                value_text(table->name.database), value_text(key->name),
                value_integer((int64_t)j + 1), value_text(field->name), value_text("A"), NO_VALUE,
                part.prefix > 0 ? value_integer(part.prefix) : NO_VALUE, NO_VALUE,
                value_text(field->required ? "" : "YES"), value_text("BTREE"), value_text(""),
                value_text(key->comment ? key->comment : ""), value_text("YES"));
        }
    }
    return added;
}

bool list_constraints(Listing *listing, const Listed *table, Error *error) {
    Value database = value_text(table->name.database);
    bool added = true;
    for (size_t i = 0; added && i < table->local->keys.count; i++) {
        const LocalKey *key = &table->local->keys.items[i];
        added = key->kind == LOCAL_KEY_PLAIN ||
                ADD_ROW(listing, error, value_text("def"), database, value_text(key->name),
                        database, value_text(table->name.table),
                        value_text(key->kind == LOCAL_KEY_PRIMARY ? "PRIMARY KEY" : "UNIQUE"),
                        value_text("YES"));
    }
    return added;
}

bool list_constraint_parts(Listing *listing, const Listed *table, Error *error) {
    bool added = true;
    for (size_t i = 0; i < table->local->keys.count; i++) {
        const LocalKey *key = &table->local->keys.items[i];
        for (size_t j = 0; added && key->kind != LOCAL_KEY_PLAIN && j < key->parts.count; j++) {
            const LocalColumn *column =
                local_column_by_id(table->local, key->parts.items[j].column_id);
            added = ADD_ROW(listing, error, value_text("def"), value_text(table->name.database),
                            value_text(key->name), TABLE_NAMES(table),
                            value_text(column->field.name), value_integer((int64_t)j + 1));
        }
    }
    return added;
}
