/* What a scan knows of one file, and how it opens it. */
#include "engine/scan/state.h"

#include <inttypes.h>

const Fill *scan_find_fill(const Split *split, size_t column) {
    for (size_t i = 0; i < split->fills.count; i++) {
        if (split->fills.items[i].column == column) {
            return &split->fills.items[i];
        }
    }
    return NULL;
}

Bounds scan_file_bounds(const Table *table, const PlannedFile *file, size_t column) {
    const Fill *fill = scan_find_fill(file->split, column);
    if (fill) {
        return bounds_of_value(fill->value);
    }
    if (file->reader) {
        return reader_bounds(file->reader, column);
    }
    return table->methods->split_bounds && column < table->columns.count
               ? table->methods->split_bounds(table, file->split, column)
               : (Bounds){0};
}

const FileReader *scan_open_split(const Scan *scan, Arena *arena, const Split *split,
                                  Error *error) {
    bool *needed = arena_copy(arena, scan->request.needed, scan->fields.count * sizeof(bool));
    for (size_t i = 0; i < split->fills.count; i++) {
        needed[split->fills.items[i].column] = false;
    }
    return reader_open(arena, &scan->reading, &split->file, &scan->fields, needed, error);
}

int64_t scan_file_row_count(const PlannedFile *file) {
    if (file->split->counted != ROW_COUNT_UNKNOWN) {
        return (int64_t)file->split->row_count;
    }
    return file->reader ? reader_row_count(file->reader) : -1;
}

typedef struct FileTest {
    const Table *table;
    const PlannedFile *file;
} FileTest;

static bool file_passes(void *context, const Predicate *leaf) {
    const FileTest *test = context;
    Bounds bounds = scan_file_bounds(test->table, test->file, leaf->column);
    return bounds_may_match(&bounds, leaf);
}

bool scan_file_may_match(const Table *table, const PlannedFile *file, const Predicate *predicate) {
    return predicate_may_match(predicate, file_passes, &(FileTest){table, file});
}

static FieldDefaults constants_of(const Scan *scan, Arena *arena, const Split *split) {
    FieldDefaults constants = {0};
    for (size_t i = 0; i < split->fills.count; i++) {
        const Fill *fill = &split->fills.items[i];
        vector_push(
            arena, &constants,
            (FieldDefault){.id = scan->fields.items[fill->column].id, .value.scalar = fill->value});
    }
    return constants;
}

/* COUNT(*) and the plan rest on the table's word, so a file must not belie it. */
static bool check_row_count(const PlannedFile *file, Error *error) {
    const Split *split = file->split;
    int64_t found = reader_row_count(file->reader);
    bool is_comparable =
        split->counted == (split->has_deletes ? ROW_COUNT_AT_MOST : ROW_COUNT_EXACT);
    return found < 0 || !is_comparable || (uint64_t)found == split->row_count ||
           fail(error, ERROR_UNREADABLE_FILE,
                "Cannot read '%s': it has %" PRId64 " rows, but the table records %" PRIu64,
                split->file.path, found, split->row_count);
}

bool scan_prepare_file(const Scan *scan, Arena *arena, bool counted, PlannedFile *file,
                       Error *error) {
    const Split *split = file->split;
    bool is_exact = counted && split->counted == ROW_COUNT_EXACT;
    Deletes deletes = {0};
    if (split->has_deletes && !is_exact &&
        !scan->table->methods->load_deletes(scan->table, arena, split, &deletes, error)) {
        return false;
    }
    if (is_exact || (counted && split->has_deletes && deletes.keys.count == 0 &&
                     split->row_count > 0 && split->row_count <= UINT32_MAX)) {
        uint32_t last = (uint32_t)split->row_count - 1;
        file->reader = NULL;
        file->bare_rows = split->row_count -
                          (deletes.positions ? roaring_bitmap_rank(deletes.positions, last) : 0);
        return true;
    }
    if (!file->reader) {
        file->reader = scan_open_split(scan, arena, split, error);
    }
    if (file->reader && split->has_deletes) {
        file->reader = reader_with_deletes(arena, file->reader, &deletes,
                                           constants_of(scan, arena, split), error);
    }
    return file->reader && check_row_count(file, error);
}
