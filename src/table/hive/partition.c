#include "table/hive/partition.h"

#include "base/map.h"
#include "metastore/partition_name.h"
#include "table/hive/listing.h"

#include <string.h>

static Type key_type(const HiveTable *hive, size_t key) {
    return hive->table.columns.items[hive->data_column_count + key].type;
}

bool hive_partition_value(const HiveTable *hive, size_t key, const char *text, Value *value) {
    *value = (Value){0};
    if (strcmp(text, META_NULL_PARTITION) == 0) {
        return true;
    }
    Type type = key_type(hive, key);
    Slice bytes = slice_of(text);
    if (type.kind == TYPE_CHAR) {
        while (bytes.length > 0 && bytes.data[bytes.length - 1] == ' ') {
            bytes.length--;
        }
    } else if (type.kind == TYPE_DATE) {
        Slice rest = slice_trim(bytes);
        slice_split(&rest, ' ', &bytes); /* Hive ignores a time of day. */
    } else if (type_is_integer(type)) {
        Slice rest = slice_trim(bytes);
        slice_split(&rest, '.', &bytes); /* And it cuts a fraction off. */
    } else if (!type_is_text(type) && !type_is_binary(type)) {
        bytes = slice_trim(bytes);
    }
    if (!value_parse(bytes, type, value)) {
        *value = (Value){0};
        return false;
    }
    if (value->kind == VALUE_TIMESTAMP) {
        value->integer = time_zone_to_instant(hive->table.context.store->time_zone, value->integer);
    }
    return true;
}

const char *hive_partition_text(const HiveTable *hive, Arena *arena, Value value) {
    if (value.kind == VALUE_BOOLEAN) {
        return value.integer ? "true" : "false";
    }
    if (value.kind == VALUE_DATETIME || value.kind == VALUE_TIMESTAMP) {
        value.scale = TIME_MAX_SCALE;
        for (int64_t micros = value.integer; value.scale > 0 && micros % 10 == 0; micros /= 10) {
            value.scale--;
        }
    }
    Buffer text = {0};
    if (value.kind != VALUE_NULL) {
        value_append_text(&text, value, hive->table.context.store->time_zone);
    }
    if (text.length == 0) {
        buffer_append_text(&text, META_NULL_PARTITION);
    }
    return buffer_finish(&text, arena);
}

MetaPartition hive_new_partition(const HiveTable *hive, Arena *arena, TextList texts,
                                 const char *location) {
    MetaPartition partition = {.values = texts, .storage = hive->table.definition->storage};
    partition.storage.location =
        location
            ? location
            : path_join(arena, hive->location, partition_name_make(arena, &hive->keys, &texts));
    return partition;
}

static bool is_named_for_key(Arena *arena, const char *name, const char *key) {
    const char *equals = strchr(name, '=');
    return equals && equals[1] != '\0' &&
           name_equals(partition_name_unescape(arena, (Slice){name, (size_t)(equals - name)}), key);
}

/* Replaces `names` with those of the folders one level further down. */
static bool discover_level(const HiveTable *hive, Arena *arena, const char *key, TextList *names,
                           TextList *strays, Error *error) {
    FolderListing *listings = arena_array(arena, FolderListing, names->count);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        listings[i].path = name ? path_join(arena, hive->location, name) : hive->location;
    }
    if (!hive_list_folders(hive, arena, listings, names->count, error)) {
        return false;
    }
    TextList below = {0};
    for (size_t i = 0; i < names->count; i++) {
        const char *parent = names->items[i];
        for (size_t j = 0; j < listings[i].entries.count; j++) {
            const StorageEntry *entry = &listings[i].entries.items[j];
            const char *name = path_name(entry->path);
            if (entry->kind == ENTRY_FOLDER && is_named_for_key(arena, name, key)) {
                vector_push(arena, &below, parent ? path_join(arena, parent, name) : name);
            } else if (!hive_is_hidden(name)) {
                vector_push(arena, strays, entry->path);
            }
        }
    }
    *names = below;
    return true;
}

bool hive_discover_partitions(const HiveTable *hive, Arena *arena, TextList *names,
                              TextList *strays, Error *error) {
    *names = (TextList){0};
    vector_push(arena, names, NULL);
    for (size_t key = 0; key < hive->keys.count; key++) {
        if (!discover_level(hive, arena, hive->keys.items[key].name, names, strays, error)) {
            return false;
        }
    }
    return true;
}

static bool list_untracked_names(const HiveTable *hive, Arena *arena, TextList *names,
                                 Error *error) {
    StorageEntry root = {0};
    TextList strays = {0};
    if (!storage_stat(hive->table.context.files.access, arena, hive->location, &root, error) ||
        !hive_discover_partitions(hive, arena, names, &strays, error)) {
        return false;
    }
    if (root.kind == ENTRY_MISSING) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "The folder '%s', which holds the partitions of table '%s', does not exist",
                    hive->location, hive->table.name);
    }
    if (strays.count > 0) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "'%s' is in no partition of table '%s', whose folders are its partitions; move "
                    "it away, or run MSCK REPAIR TABLE in Spark",
                    strays.items[0], hive->table.name);
    }
    return true;
}

/* Notes each key that the predicate holds to one text. Other types have several spellings of one
 * value, such as 1 and 01, so that the metastore cannot look for them. */
static void find_wanted(const HiveTable *hive, Arena *arena, const Predicate *predicate,
                        TextList *wanted) {
    if (predicate->kind == PREDICATE_AND) {
        for (size_t i = 0; i < predicate->children.count; i++) {
            find_wanted(hive, arena, predicate->children.items[i], wanted);
        }
        return;
    }
    if (predicate->kind != PREDICATE_IN || predicate->values.count != 1 ||
        predicate->column < hive->data_column_count) {
        return;
    }
    size_t key = predicate->column - hive->data_column_count;
    TypeKind kind = key_type(hive, key).kind;
    Value value = predicate->values.items[0];
    if ((kind == TYPE_TEXT || kind == TYPE_VARCHAR) && value.bytes.length > 0) {
        wanted->count = hive->keys.count;
        wanted->items[key] = arena_slice_text(arena, value.bytes);
    }
}

static bool list_names(const HiveTable *hive, Arena *arena, const Predicate *predicate,
                       TextList *names, Error *error) {
    if (hive->untracked) {
        return list_untracked_names(hive, arena, names, error);
    }
    TextList wanted = {.items = arena_array(arena, const char *, hive->keys.count)};
    if (predicate) {
        find_wanted(hive, arena, predicate, &wanted);
    }
    MetaCall call = hive_call(hive, arena);
    return metastore_list_partitions(&call, hive->table.definition,
                                     wanted.count > 0 ? &wanted : NULL, names, error);
}

bool hive_list_partitions(const Table *table, Arena *arena, const TableRequest *request,
                          Partitions *partitions, Error *error) {
    const HiveTable *hive = hive_table_of(table);
    TextList names = {0};
    if (!hive_check_plain(hive, error) || !hive_check_finished(hive, error) ||
        !list_names(hive, arena, request->predicate, &names, error)) {
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        HivePartition *handle = arena_new(arena, HivePartition);
        handle->name = names.items[i];
        if (!partition_name_parse(arena, &hive->keys, handle->name, &handle->texts)) {
            return fail(error, ERROR_METASTORE,
                        "Partition '%s' does not have the partition keys of table '%s'",
                        handle->name, table->name);
        }
        Value *values = arena_array(arena, Value, hive->keys.count);
        for (size_t key = 0; key < hive->keys.count; key++) {
            hive_partition_value(hive, key, handle->texts.items[key], &values[key]);
        }
        vector_push(arena, partitions, (Partition){.values = values, .handle = handle});
    }
    return true;
}

/* A listed partition that the metastore did not return must be gone, or its rows would be lost. */
static bool check_dropped(const HiveTable *hive, Arena *arena, const Map *absent, Error *error) {
    MetaCall call = hive_call(hive, arena);
    call.fresh = true;
    TextList names = {0};
    if (!metastore_list_partitions(&call, hive->table.definition, NULL, &names, error)) {
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        if (map_get(absent, slice_of(names.items[i]))) {
            return fail(error, ERROR_METASTORE,
                        "The metastore lists partition '%s' of table '%s' but did not return it; "
                        "run the statement again, or drop the partition and add it again",
                        names.items[i], hive->table.name);
        }
    }
    return true;
}

static Slice canonical_name(const HiveTable *hive, Arena *arena, const TextList *texts) {
    return slice_of(partition_name_make(arena, &hive->keys, texts));
}

static bool fetch_tracked(const HiveTable *hive, Arena *arena, const Partition *partitions,
                          size_t count, const MetaPartition **definitions, Error *error) {
    TextList names = {0};
    for (size_t i = 0; i < count; i++) {
        const HivePartition *handle = partitions[i].handle;
        vector_push(arena, &names, handle->name);
    }
    MetaCall call = hive_call(hive, arena);
    MetaPartitions fetched = {0};
    if (!metastore_get_partitions(&call, hive->table.definition, &names, &fetched, error)) {
        return false;
    }
    Map by_name = {0};
    for (size_t i = 0; i < fetched.count; i++) {
        MetaPartition *partition = &fetched.items[i];
        if (partition->values.count == hive->keys.count) {
            map_put(arena, &by_name, canonical_name(hive, arena, &partition->values), partition);
        }
    }
    Map absent = {0};
    for (size_t i = 0; i < count; i++) {
        const HivePartition *handle = partitions[i].handle;
        definitions[i] = map_get(&by_name, canonical_name(hive, arena, &handle->texts));
        if (!definitions[i]) {
            map_put(arena, &absent, slice_of(handle->name), &absent);
        }
    }
    return absent.count == 0 || check_dropped(hive, arena, &absent, error);
}

bool hive_fetch_partitions(const HiveTable *hive, Arena *arena, const Partition *partitions,
                           size_t count, const MetaPartition **definitions, Error *error) {
    if (!hive->untracked) {
        return fetch_tracked(hive, arena, partitions, count, definitions, error);
    }
    for (size_t i = 0; i < count; i++) {
        const HivePartition *handle = partitions[i].handle;
        MetaPartition *partition = arena_new(arena, MetaPartition);
        *partition = hive_new_partition(hive, arena, handle->texts,
                                        path_join(arena, hive->location, handle->name));
        definitions[i] = partition;
    }
    return true;
}
