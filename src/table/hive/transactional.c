#include "table/hive/transactional.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_MARK_SIZE = 4096
};

typedef struct WriteFolder {
    StorageEntry entry;
    bool is_base;
    int64_t first; /* 0 for a base */
    int64_t last;
    int64_t statement;   /* or -1 */
    int64_t transaction; /* a compaction's, or 0 */
} WriteFolder;
typedef VECTOR(WriteFolder) WriteFolders;

static bool parse_write_folder(const char *name, WriteFolder *folder) {
    Slice rest = slice_of(name);
    Slice piece = {0};
    slice_split(&rest, '_', &piece);
    folder->is_base = slice_is(piece, "base");
    int64_t numbers[3] = {-1, -1, -1};
    size_t count = 0;
    while (slice_split(&rest, '_', &piece)) {
        bool is_transaction = piece.length > 0 && piece.data[0] == 'v';
        bool parsed =
            is_transaction
                ? slice_to_integer((Slice){piece.data + 1, piece.length - 1}, &folder->transaction)
                : count < COUNT_OF(numbers) && slice_to_integer(piece, &numbers[count++]);
        if (!parsed) {
            return false;
        }
    }
    folder->first = folder->is_base ? 0 : numbers[0];
    folder->last = folder->is_base ? numbers[0] : numbers[1];
    folder->statement = numbers[2];
    return folder->is_base ? count == 1 : count >= 2 && folder->first <= folder->last;
}

static bool contains(const MetaIds *ids, int64_t id) {
    for (size_t i = 0; i < ids->count; i++) {
        if (ids->items[i] == id) {
            return true;
        }
    }
    return false;
}

static bool is_committed_write(const MetaWriteIds *ids, int64_t id) {
    return id <= ids->high_watermark && !contains(&ids->invalid, id);
}

static bool is_committed_transaction(const MetaWriteIds *ids, int64_t id) {
    return id <= ids->transaction_watermark && !contains(&ids->invalid_transactions, id);
}

/* Hive 3 tells a compaction's base from an INSERT OVERWRITE's by a small JSON file. Hive 4 also
 * writes one for TRUNCATE, with another word in it. */
static bool find_compaction_mark(const HiveTable *hive, Arena *arena, const WriteFolder *base,
                                 bool *marked, Error *error) {
    StorageAccess *access = hive->table.context.files.access;
    StorageEntry entry = {0};
    const char *path = path_join(arena, base->entry.path, "_metadata_acid");
    if (!storage_stat(access, arena, path, &entry, error)) {
        return false;
    }
    if (entry.kind != ENTRY_FILE) {
        return true;
    }
    StorageFile *file = storage_open(access, arena, path, error);
    Slice text = {0};
    if (!file ||
        !storage_read_slice(file, arena, 0, MINIMUM(entry.size, MAX_MARK_SIZE), &text, error)) {
        return false;
    }
    *marked = strstr(arena_slice_text(arena, text), "\"compacted\"") != NULL;
    return true;
}

static bool decide_visible(const HiveTable *hive, Arena *arena, const WriteFolder *folder,
                           bool *visible, Error *error) {
    const MetaWriteIds *ids = hive->write_ids;
    *visible = false;
    if (folder->transaction > 0 && !is_committed_transaction(ids, folder->transaction)) {
        return true;
    }
    bool compacted = folder->transaction > 0 || (!folder->is_base && folder->first < folder->last);
    if (!compacted && folder->is_base &&
        !find_compaction_mark(hive, arena, folder, &compacted, error)) {
        return false;
    }
    if (!compacted) {
        *visible = is_committed_write(ids, folder->last);
        return true;
    }
    /* Its rows cannot be told apart by write, and the folders that it replaced may be gone. */
    if (folder->last > ids->high_watermark || folder->last >= ids->least_open) {
        return fail(error, ERROR_CONFLICT,
                    "Folder '%s' of table '%s' holds writes that were not all committed when the "
                    "statement began; run it again",
                    folder->entry.path, hive->table.name);
    }
    *visible = true;
    return true;
}

static int compare_integers(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

/* Each folder comes before those that it replaces. */
static int compare_folders(const void *left, const void *right) {
    const WriteFolder *a = left;
    const WriteFolder *b = right;
    int order = compare_integers(a->first, b->first);
    order = order != 0 ? order : compare_integers(b->last, a->last);
    order = order != 0 ? order : compare_integers(b->transaction, a->transaction);
    return order != 0 ? order : compare_integers(a->statement, b->statement);
}

static void keep_unreplaced(Arena *arena, WriteFolders *folders, StorageEntries *entries) {
    qsort(folders->items, folders->count, sizeof *folders->items, compare_folders);
    if (folders->items[0].is_base) {
        entries->count = 0;
    }
    const WriteFolder *kept = NULL;
    for (size_t i = 0; i < folders->count; i++) {
        const WriteFolder *folder = &folders->items[i];
        bool same_write = kept && kept->statement >= 0 && folder->first == kept->first &&
                          folder->last == kept->last && folder->statement > kept->statement;
        if (!kept || folder->last > kept->last || same_write) {
            vector_push(arena, entries, folder->entry);
            kept = folder;
        }
    }
}

bool hive_keep_committed(const HiveTable *hive, Arena *arena, StorageEntries *entries,
                         Error *error) {
    StorageEntries originals = {0}; /* from before the table became transactional */
    WriteFolders folders = {0};
    for (size_t i = 0; i < entries->count; i++) {
        WriteFolder folder = {.entry = entries->items[i]};
        const char *name = path_name(folder.entry.path);
        bool deletes = text_starts_with(name, "delete_delta_");
        if (!deletes && !text_starts_with(name, "base_") && !text_starts_with(name, "delta_")) {
            vector_push(arena, &originals, folder.entry);
            continue;
        }
        if (deletes || !parse_write_folder(name, &folder)) {
            return fail(error, ERROR_UNREADABLE_FILE,
                        "'%s' is no folder of an insert-only ACID table, as '%s' is said to be",
                        folder.entry.path, hive->table.name);
        }
        bool visible = false;
        if (!decide_visible(hive, arena, &folder, &visible, error)) {
            return false;
        }
        if (visible) {
            vector_push(arena, &folders, folder);
        }
    }
    *entries = originals;
    if (folders.count > 0) {
        keep_unreplaced(arena, &folders, entries);
    }
    return true;
}
