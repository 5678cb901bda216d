/* The definitions in memory: one array, sorted by database and table, in which a database comes
 * just before its tables. */
#include "catalog/local/catalog.h"

#include "base/memory.h"
#include "catalog/local/entries.h"
#include "catalog/local/stored.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct Entry {
    Arena *arena;            /* holds the definition */
    LocalDatabase *database; /* one of these two is set */
    LocalTable *table;
    LockName name; /* a database's has the empty table name, which no table has */
    Counter counter;
} Entry;

struct LocalCatalog {
    pthread_mutex_t lock;
    Entry **entries;
    size_t count;
    size_t capacity;
    _Atomic uint64_t epoch;
};

static int compare(const Entry *entry, const char *database, const char *table) {
    int order = name_compare(entry->name.database, database);
    return order != 0 ? order : name_compare(entry->name.table, table);
}

/* The first entry that is not before the name. */
static size_t position_of(const LocalCatalog *catalog, const char *database, const char *table) {
    size_t low = 0;
    size_t high = catalog->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare(catalog->entries[middle], database, table) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool is_in(const LocalCatalog *catalog, size_t position, const char *database) {
    return position < catalog->count &&
           name_equals(catalog->entries[position]->name.database, database);
}

static Entry *find(const LocalCatalog *catalog, const char *database, const char *table) {
    size_t position = position_of(catalog, database, table);
    bool found =
        position < catalog->count && compare(catalog->entries[position], database, table) == 0;
    return found ? catalog->entries[position] : NULL;
}

static void attach(LocalCatalog *catalog, Entry *entry) {
    if (catalog->count == catalog->capacity) {
        catalog->capacity = 2 * catalog->capacity + 16;
        catalog->entries = memory_resize(catalog->entries, catalog->capacity * sizeof(Entry *));
    }
    size_t position = position_of(catalog, entry->name.database, entry->name.table);
    Entry **slot = &catalog->entries[position];
    memmove(slot + 1, slot, (catalog->count++ - position) * sizeof(Entry *));
    *slot = entry;
}

static Entry *detach(LocalCatalog *catalog, size_t position) {
    Entry **slot = &catalog->entries[position];
    Entry *entry = *slot;
    memmove(slot, slot + 1, (--catalog->count - position) * sizeof(Entry *));
    return entry;
}

static Entry *create_entry(void) {
    Entry *entry = memory_allocate(sizeof *entry);
    *entry = (Entry){.arena = arena_create(), .counter.store_lock = PTHREAD_MUTEX_INITIALIZER};
    return entry;
}

static void destroy_entry(Entry *entry) {
    arena_destroy(entry->arena);
    free(entry);
}

static LocalDatabase *copy_database(Arena *arena, const LocalDatabase *database) {
    LocalDatabase *copy = arena_copy(arena, database, sizeof *database);
    copy->name = arena_text(arena, database->name);
    return copy;
}

static void hold_database(Entry *entry, const LocalDatabase *database) {
    entry->database = copy_database(entry->arena, database);
    entry->name = (LockName){entry->database->name, ""};
}

static void hold_table(Entry *entry, const LocalTable *table) {
    entry->table = local_table_copy(entry->arena, table);
    entry->name = (LockName){entry->table->database, entry->table->name};
}

static bool load_entry(LocalCatalog *catalog, Arena *arena, const Value *row, Error *error) {
    bool is_database = row[1].integer;
    const LocalDatabase *database = is_database ? stored_database_read(arena, row[2].bytes) : NULL;
    const LocalTable *table = is_database ? NULL : stored_table_read(arena, row[2].bytes);
    if (!database && !table) {
        return fail(error, ERROR_IO, "The stored definition of object %" PRId64 " is damaged",
                    row[0].integer);
    }
    Entry *entry = create_entry();
    if (database) {
        hold_database(entry, database);
    } else {
        hold_table(entry, table);
    }
    entry->counter.stored = row[3].kind == VALUE_NULL ? 0 : row[3].natural;
    entry->counter.last = entry->counter.stored;
    attach(catalog, entry);
    return true;
}

LocalCatalog *local_create_empty(void) {
    LocalCatalog *catalog = memory_allocate(sizeof *catalog);
    *catalog = (LocalCatalog){.lock = PTHREAD_MUTEX_INITIALIZER};
    return catalog;
}

LocalCatalog *local_open(DbConnection *connection, Error *error) {
    LocalCatalog *catalog = local_create_empty();
    Arena *arena = arena_create();
    Arena *row_arena = arena_create_child(arena);
    DbRows rows = {0};
    bool loaded =
        db_run(connection,
               "CREATE TABLE IF NOT EXISTS " DEFINITIONS_TABLE
               " (id BIGINT NOT NULL, is_database BOOLEAN NOT NULL, definition VARCHAR NOT NULL);"
               "CREATE TABLE IF NOT EXISTS " COUNTERS_TABLE
               " (id BIGINT PRIMARY KEY, reached UBIGINT NOT NULL)",
               error) &&
        db_query(connection, arena,
                 "SELECT id, is_database, definition, reached FROM " DEFINITIONS_TABLE
                 " LEFT JOIN " COUNTERS_TABLE " USING (id)",
                 DB_NO_PARAMETERS, &rows, error);
    for (size_t i = 0; loaded && i < rows.count; i++) {
        loaded = load_entry(catalog, row_arena, rows.items[i], error);
        arena_reset(row_arena);
    }
    arena_destroy(arena);
    if (!loaded) {
        local_close(catalog);
        return NULL;
    }
    return catalog;
}

void local_close(LocalCatalog *catalog) {
    if (!catalog) {
        return;
    }
    for (size_t i = 0; i < catalog->count; i++) {
        destroy_entry(catalog->entries[i]);
    }
    free(catalog->entries);
    free(catalog);
}

LocalDatabase *local_find_database(LocalCatalog *catalog, Arena *arena, const char *name) {
    pthread_mutex_lock(&catalog->lock);
    const Entry *entry = find(catalog, name, "");
    LocalDatabase *database = entry ? copy_database(arena, entry->database) : NULL;
    pthread_mutex_unlock(&catalog->lock);
    return database;
}

LocalTable *local_find_table(LocalCatalog *catalog, Arena *arena, const char *database,
                             const char *name) {
    pthread_mutex_lock(&catalog->lock);
    const Entry *entry = find(catalog, database, name);
    LocalTable *table = entry && entry->table ? local_table_copy(arena, entry->table) : NULL;
    pthread_mutex_unlock(&catalog->lock);
    return table;
}

LocalTable *local_find_table_by_id(LocalCatalog *catalog, Arena *arena, int64_t id) {
    LocalTable *table = NULL;
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; !table && i < catalog->count; i++) {
        const LocalTable *candidate = catalog->entries[i]->table;
        table = candidate && candidate->id == id ? local_table_copy(arena, candidate) : NULL;
    }
    pthread_mutex_unlock(&catalog->lock);
    return table;
}

TextList local_list_databases(LocalCatalog *catalog, Arena *arena) {
    TextList names = {0};
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; i < catalog->count; i++) {
        if (catalog->entries[i]->database) {
            vector_push(arena, &names, arena_text(arena, catalog->entries[i]->database->name));
        }
    }
    pthread_mutex_unlock(&catalog->lock);
    return names;
}

LocalNames local_list_tables(LocalCatalog *catalog, Arena *arena, const char *database) {
    LocalNames names = {0};
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = position_of(catalog, database, ""); is_in(catalog, i, database); i++) {
        const LocalTable *table = catalog->entries[i]->table;
        if (table) {
            vector_push(arena, &names,
                        (LocalName){arena_text(arena, table->name), table->view != NULL});
        }
    }
    pthread_mutex_unlock(&catalog->lock);
    return names;
}

LocalTables local_all_tables(LocalCatalog *catalog, Arena *arena) {
    LocalTables tables = {0};
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; i < catalog->count; i++) {
        if (catalog->entries[i]->table) {
            vector_push(arena, &tables, local_table_copy(arena, catalog->entries[i]->table));
        }
    }
    pthread_mutex_unlock(&catalog->lock);
    return tables;
}

uint64_t local_epoch(LocalCatalog *catalog) {
    return catalog->epoch;
}

Counter *local_counter(LocalCatalog *catalog, const LocalTable *table) {
    pthread_mutex_lock(&catalog->lock);
    Entry *entry = find(catalog, table->database, table->name);
    pthread_mutex_unlock(&catalog->lock);
    return entry ? &entry->counter : NULL;
}

/* Returns the entry that the change goes on to fill, if it keeps one. */
static Entry *take_out(LocalCatalog *catalog, const LocalChange *change) {
    if (change->kind == LOCAL_DROP_DATABASE) {
        size_t position = position_of(catalog, change->database->name, "");
        while (is_in(catalog, position, change->database->name)) {
            destroy_entry(detach(catalog, position));
        }
        return NULL;
    }
    if (!change->before) {
        return create_entry();
    }
    Entry *entry =
        detach(catalog, position_of(catalog, change->before->database, change->before->name));
    if (!change->after) {
        destroy_entry(entry);
        return NULL;
    }
    return entry;
}

static void fill(LocalCatalog *catalog, Entry *entry, const LocalChange *change, bool reshaped) {
    if (change->kind == LOCAL_CREATE_DATABASE) {
        hold_database(entry, change->database);
        return;
    }
    uint64_t epoch = reshaped || !entry->table ? ++catalog->epoch : entry->table->epoch;
    arena_reset(entry->arena);
    hold_table(entry, change->after);
    entry->table->epoch = epoch;
    entry->counter.covers_rows = false;
    if (change->restarts_counter) {
        entry->counter.last = 0;
        entry->counter.stored = 0;
    }
}

/* All old names go before any new one comes, so that RENAME can swap two. */
void local_publish(LocalCatalog *catalog, const LocalChange *changes, const bool *reshaped,
                   size_t count) {
    Entry **entries = memory_allocate(count * sizeof(Entry *));
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; i < count; i++) {
        entries[i] = take_out(catalog, &changes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (entries[i]) {
            fill(catalog, entries[i], &changes[i], reshaped[i]);
            attach(catalog, entries[i]);
        }
    }
    pthread_mutex_unlock(&catalog->lock);
    free(entries);
}
