#include "table/hive/listing.h"

#include "base/cursor.h"
#include "base/parallel.h"
#include "metastore/cache.h"
#include "table/hive/commit_files.h"
#include "table/hive/spark.h"
#include "table/hive/transactional.h"

#include <string.h>

enum {
    LISTING_THREADS = 16,
    FOLDERS_PER_THREAD = 4, /* fewer do not repay starting one */
    MAX_FOLDER_DEPTH = 16,
};

bool hive_is_hidden(const char *name) {
    return name[0] == '_' || name[0] == '.' || text_ends_with(name, "_$folder$") ||
           text_ends_with(name, ".crc") || text_ends_with(name, "._COPYING_");
}

static void append_text(Buffer *bytes, const char *text) {
    size_t size = text ? strlen(text) + 1 : 0;
    buffer_append_little_endian(bytes, size, sizeof(uint32_t));
    buffer_append_slice(bytes, (Slice){text ? text : "", size});
}

static const char *take_text(Cursor *cursor) {
    Slice text = cursor_take(cursor, cursor_little_endian(cursor, sizeof(uint32_t)));
    return text.length > 0 ? text.data : NULL;
}

static void keep_listing(MetaCache *cache, Slice key, const FolderListing *listing,
                         int64_t listed_at) {
    Buffer bytes = {0};
    buffer_append_byte(&bytes, listing->found);
    for (size_t i = 0; i < listing->entries.count; i++) {
        const StorageEntry *entry = &listing->entries.items[i];
        buffer_append_byte(&bytes, (uint8_t)entry->kind);
        buffer_append_little_endian(&bytes, entry->size, sizeof(uint64_t));
        append_text(&bytes, entry->path);
        append_text(&bytes, entry->version);
    }
    meta_cache_keep(cache, key, buffer_slice(&bytes), listed_at);
    buffer_release(&bytes);
}

static bool find_listing(MetaCache *cache, Arena *arena, Slice key, FolderListing *listing) {
    Slice bytes = {0};
    if (!meta_cache_find(cache, arena, key, &bytes)) {
        return false;
    }
    Cursor cursor = cursor_over(bytes);
    listing->found = cursor_byte(&cursor);
    while (cursor.remaining > 0) {
        StorageEntry entry = {.kind = (EntryKind)cursor_byte(&cursor)};
        entry.size = cursor_little_endian(&cursor, sizeof(uint64_t));
        entry.path = take_text(&cursor);
        entry.version = take_text(&cursor);
        vector_push(arena, &listing->entries, entry);
    }
    return true;
}

static bool read_listing(StorageAccess *access, Arena *arena, FolderListing *listing,
                         Error *error) {
    bool listed =
        storage_list(access, arena, listing->path, &listing->entries, &listing->found, error);
    if (listed && listing->found) {
        return true;
    }
    /* Asking again would only wait as long again. */
    if (!listed && (error->code == ERROR_OBJECT_CONNECT || error->code == ERROR_OBJECT_STORE ||
                    error->code == ERROR_HDFS_CONNECT || error->code == ERROR_KERBEROS ||
                    !cancel_check(storage_cancel(access), error))) {
        return false;
    }
    StorageEntry entry = {0};
    Error ignored = {0};
    if (storage_stat(access, arena, listing->path, &entry, &ignored) && entry.kind == ENTRY_FILE) {
        listing->found = true;
        vector_push(arena, &listing->entries, entry);
        return true;
    }
    return listed;
}

typedef struct ListingJob {
    const HiveTable *hive;
    FolderListing *listings;
} ListingJob;

static bool list_one(void *context, size_t index, Arena *arena, Error *error) {
    const ListingJob *job = context;
    FolderListing *listing = &job->listings[index];
    const TableContext *table = &job->hive->table.context;
    MetaCache *cache = table->store->cache;
    if (!cancel_check(storage_cancel(table->files.access), error)) {
        return false;
    }
    /* An old listing may hold half of a transactional write that has since committed. */
    if (!meta_cache_is_on(cache) || job->hive->write_ids) {
        return read_listing(table->files.access, arena, listing, error);
    }
    Slice key = slice_of(arena_printf(arena, "listing %s", listing->path));
    if (find_listing(cache, arena, key, listing)) {
        storage_declare_listed(table->files.access, listing->entries.items, listing->entries.count);
        return storage_check(table->files.access, listing->path, error);
    }
    int64_t listed_at = clock_monotonic();
    if (!read_listing(table->files.access, arena, listing, error)) {
        return false;
    }
    keep_listing(cache, key, listing, listed_at);
    return true;
}

bool hive_list_folders(const HiveTable *hive, Arena *arena, FolderListing *listings, size_t count,
                       Error *error) {
    ListingJob job = {.hive = hive, .listings = listings};
    size_t threads = MINIMUM(LISTING_THREADS, count / FOLDERS_PER_THREAD + 1);
    return count == 0 || parallel_for(arena, count, threads, list_one, &job, error);
}

/* The folders at one depth below the roots, which are listed together. */
typedef struct Level {
    VECTOR(FolderListing) folders;
    VECTOR(FolderListing *) roots; /* the one that each folder is below */
} Level;

typedef struct Walk {
    const HiveTable *hive;
    Arena *arena;
    TextList *warnings;
    Level next;
} Walk;

static void queue_folder(Walk *walk, const char *path, FolderListing *root) {
    vector_push(walk->arena, &walk->next.folders, (FolderListing){.path = path});
    vector_push(walk->arena, &walk->next.roots, root);
}

static bool visit_subfolder(Walk *walk, const char *path, FolderListing *root, Error *error) {
    const HiveTable *hive = walk->hive;
    const char *recursive = spark_option(hive, "recursiveFileLookup");
    if (!hive->provider || (recursive && name_equals(recursive, "true"))) {
        queue_folder(walk, path, root);
        return true;
    }
    if (strchr(path_name(path), '=')) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Table '%s' has the folder '%s' but no such partition key, and Tarn does not "
                    "support inferring one; declare it with PARTITIONED BY",
                    hive->table.name, path);
    }
    vector_push(walk->arena, walk->warnings,
                arena_printf(walk->arena,
                             "The subfolder '%s' of table '%s' is not read, as in Spark without "
                             "recursiveFileLookup",
                             path, hive->table.name));
    return true;
}

static bool visit_entry(Walk *walk, const StorageEntry *entry, FolderListing *root, Error *error) {
    const char *name = path_name(entry->path);
    if (walk->hive->provider && strcmp(name, "_spark_metadata") == 0) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Table '%s' is written by Spark's streaming, whose log '%s' Tarn does not "
                    "support",
                    walk->hive->table.name, entry->path);
    }
    if (hive_watch_hides(walk->hive->watch, name)) {
        return true;
    }
    if (text_starts_with(name, HIVE_MARKER_PREFIX)) {
        return hive_refuse_marker(entry->path, error);
    }
    if (hive_is_hidden(name)) {
        return true;
    }
    if (entry->kind == ENTRY_FOLDER) {
        return visit_subfolder(walk, entry->path, root, error);
    }
    if (entry->kind == ENTRY_MISSING) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "File '%s' of table '%s' is a broken link, or was removed while being listed",
                    entry->path, walk->hive->table.name);
    }
    vector_push(walk->arena, &root->entries, *entry);
    return true;
}

static bool visit_folder(Walk *walk, FolderListing *folder, FolderListing *root, int depth,
                         Error *error) {
    const HiveTable *hive = walk->hive;
    if (hive_watch_saw_replaced(hive->watch, walk->arena, root->path)) {
        return fail(error, ERROR_DEFINITION_CHANGED,
                    "Folder '%s' of table '%s' was overwritten while this statement ran; run it "
                    "again",
                    root->path, hive->table.name);
    }
    if (depth == 0) {
        root->found = folder->found;
        if (hive->write_ids && !hive_keep_committed(hive, walk->arena, &folder->entries, error)) {
            return false;
        }
    } else if (!folder->found) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "Folder '%s' of table '%s' was removed while being listed; run the statement "
                    "again",
                    folder->path, hive->table.name);
    } else if (depth > MAX_FOLDER_DEPTH) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "Folder '%s' is over %d levels deep in table '%s'; look for a link that loops",
                    folder->path, MAX_FOLDER_DEPTH, hive->table.name);
    }
    for (size_t i = 0; i < folder->entries.count; i++) {
        if (!visit_entry(walk, &folder->entries.items[i], root, error)) {
            return false;
        }
    }
    return true;
}

bool hive_list_data_files(const HiveTable *hive, Arena *arena, FolderListing *roots, size_t count,
                          TextList *warnings, Error *error) {
    Walk walk = {.hive = hive, .arena = arena, .warnings = warnings};
    for (size_t i = 0; i < count; i++) {
        queue_folder(&walk, roots[i].path, &roots[i]);
    }
    for (int depth = 0; walk.next.folders.count > 0; depth++) {
        Level level = walk.next;
        walk.next = (Level){0};
        if (!hive_list_folders(hive, arena, level.folders.items, level.folders.count, error)) {
            return false;
        }
        for (size_t i = 0; i < level.folders.count; i++) {
            if (!visit_folder(&walk, &level.folders.items[i], level.roots.items[i], depth, error)) {
                return false;
            }
        }
    }
    return true;
}
