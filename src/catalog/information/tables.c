/* The rows of SCHEMATA, TABLES, VIEWS and PARTITIONS. */
#include "base/calendar.h"
#include "catalog/access.h"
#include "catalog/character_sets.h"
#include "catalog/information/parts.h"
#include "catalog/local/write.h"
#include "catalog/sync/sync.h"

#include <string.h>

bool list_schema(Listing *listing, const char *database, Error *error) {
    const char *catalog =
        listing->request->catalog ? listing->request->catalog : listing->session->catalog;
    const LocalDatabase *local =
        catalog_is_internal(catalog)
            ? local_find_database(listing->session->instance->local, listing->arena, database)
            : NULL;
    return ADD_ROW(listing, error, value_text("def"), value_text(database), value_text("utf8mb4"),
                   value_text(collation_name(local ? local->collation : COLLATION_BINARY)),
                   NO_VALUE, value_text("NO"));
}

static bool is_view(const Listed *table) {
    return table->local ? table->local->view != NULL : strcmp(table->remote->kind, META_VIEW) == 0;
}

static Value creation_time(const Listed *table) {
    int64_t seconds =
        table->local ? table->local->created / MICROS_PER_SECOND : table->remote->create_time;
    return seconds > 0 ? (Value){.kind = VALUE_TIMESTAMP, .integer = seconds * MICROS_PER_SECOND}
                       : NO_VALUE;
}

/* What the metastore recorded last: an estimate, as MySQL's are. */
static Value recorded_figure(const Listed *table, const char *key) {
    const char *text = table->remote ? properties_get(&table->remote->parameters, key) : NULL;
    int64_t figure = 0;
    return text && slice_to_integer(slice_of(text), &figure) && figure >= 0 ? value_integer(figure)
                                                                            : NO_VALUE;
}

static const char *engine_of(const Listed *table) {
    if (table->local || sync_is_placeholder(table->remote)) {
        return "InnoDB";
    }
    if (properties_get(&table->remote->parameters, META_METADATA_LOCATION)) {
        return "Iceberg";
    }
    const char *type = table->call->store->methods->type;
    return strcmp(type, "HMS") == 0 || strcmp(type, "TARN") == 0 ? "Hive" : type;
}

static bool read_auto_increment(Listing *listing, const Listed *listed, Value *value,
                                Error *error) {
    if (!listed->local || !local_auto_increment_column(listed->local)) {
        return true;
    }
    Session *session = listing->session;
    LockName name = {listed->name.database, listed->name.table};
    if (!session_lock(session, LOCK_READ, &name, 1, error)) {
        return false;
    }
    /* It may have changed before the lock. */
    const LocalTable *table =
        local_find_table(session->instance->local, listing->arena, name.database, name.table);
    uint64_t next = 0;
    if (table && local_auto_increment_column(table) &&
        !local_next_auto_increment(session, table, &next, error)) {
        return false;
    }
    *value = next > 0 && next <= INT64_MAX ? value_integer((int64_t)next) : NO_VALUE;
    return true;
}

bool list_table(Listing *listing, const Listed *table, Error *error) {
    bool view = is_view(table);
    const char *comment = table->local ? table->local->comment
                                       : properties_get(&table->remote->parameters, "comment");
    const char *collation =
        collation_name(table->local ? table->local->collation : COLLATION_BINARY);
    Value next = NO_VALUE;
    return read_auto_increment(listing, table, &next, error) &&
           ADD_ROW(listing, error, TABLE_NAMES(table), value_text(view ? "VIEW" : "BASE TABLE"),
                   value_text(view ? NULL : engine_of(table)), NO_VALUE, NO_VALUE,
                   recorded_figure(table, "numRows"), NO_VALUE, recorded_figure(table, "totalSize"),
                   NO_VALUE, NO_VALUE, NO_VALUE, next, creation_time(table), NO_VALUE, NO_VALUE,
                   value_text(view ? NULL : collation), NO_VALUE, value_text(view ? NULL : ""),
                   value_text(view      ? "VIEW"
                              : comment ? comment
                                        : ""));
}

bool list_view(Listing *listing, const Listed *table, Error *error) {
    return !is_view(table) ||
           ADD_ROW(listing, error, TABLE_NAMES(table),
                   value_text(table->local ? table->local->view->text : table->remote->view_text),
                   value_text("NONE"), value_text("NO"), value_text(""), value_text("INVOKER"),
                   value_text("utf8mb4"), value_text(collation_name(COLLATION_BINARY)));
}

/* A table without partitions has one row, as in MySQL. Their names hold values, and so need SELECT.
 */
bool list_partitions(Listing *listing, const Listed *table, Error *error) {
    Securable object =
        securable_table(table->name.catalog, table->name.database, table->name.table);
    const MetaColumns *keys = table->local ? NULL : &table->remote->partition_keys;
    if (is_view(table)) {
        return true;
    }
    if (!keys || keys->count == 0 || !access_may_on(listing->session, PRIVILEGE_SELECT, object)) {
        return ADD_ROW(listing, error, TABLE_NAMES(table));
    }
    Buffer *expression = buffer_create(listing->arena);
    for (size_t i = 0; i < keys->count; i++) {
        buffer_append_text(expression, i > 0 ? "," : "");
        buffer_append_quoted(expression, slice_of(keys->items[i].name), '`');
    }
    TextList names = {0};
    bool listed = metastore_list_partitions(table->call, table->remote, NULL, &names, error);
    for (size_t i = 0; listed && i < names.count; i++) {
        listed =
            ADD_ROW(listing, error, TABLE_NAMES(table), value_text(names.items[i]), NO_VALUE,
                    value_integer((int64_t)i + 1), NO_VALUE, value_text("LIST COLUMNS"), NO_VALUE,
                    value_text(buffer_text(expression)), NO_VALUE, value_text(names.items[i]));
    }
    return listed;
}
