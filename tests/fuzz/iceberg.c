/* Iceberg's metadata files, and Puffin. */
#include "fuzz.h"

#include "base/cursor.h"
#include "format/puffin.h"
#include "table/iceberg/manifest.h"

#include <zlib.h>

static bool read_first_manifest(Arena *arena, const IcebergFiles *files, IcebergManifestFile file,
                                Slice bytes, Error *error) {
    file.path = fuzz_file(arena, bytes, "");
    file.length = (int64_t)bytes.length;
    IcebergManifest manifest;
    if (!iceberg_read_manifest(files, arena, &file, &manifest, error)) {
        return false;
    }
    int64_t next_row_id = file.first_row_id;
    for (size_t i = 0; i < manifest.count; i++) {
        iceberg_inherit(&file, &manifest, i, &next_row_id);
    }
    return true;
}

/* The pieces are a table's metadata, a manifest list and a manifest. They stand in for the files
 * that the metadata names, so no path in an input is ever opened. */
bool fuzz_iceberg(Arena *arena, Slice input, Error *error) {
    IcebergFiles files = {.access = fuzz_context(arena).access};
    files.metadata = iceberg_metadata_read(
        files.access, arena, fuzz_file(arena, fuzz_take_piece(arena, &input), ""), error);
    if (!files.metadata || !files.metadata->snapshot) {
        return files.metadata;
    }
    IcebergSnapshot snapshot = *files.metadata->snapshot;
    snapshot.manifest_list = fuzz_file(arena, fuzz_take_piece(arena, &input), "");
    IcebergManifestList list = {0};
    return iceberg_read_manifest_list(&files, arena, &snapshot, &list, error) &&
           (list.count == 0 || read_first_manifest(arena, &files, list.items[0], input, error));
}

/* No mutation would keep the length and the checksum right, so they are added here. */
static Slice as_blob(Arena *arena, Slice body) {
    Buffer *blob = buffer_create(arena);
    buffer_append_big_endian(blob, body.length, 4);
    buffer_append_slice(blob, body);
    buffer_append_big_endian(blob, crc32_z(0, (const Bytef *)body.data, body.length), 4);
    return buffer_slice(blob);
}

/* As a scan and a DELETE use it. */
static void use_positions(Arena *arena, const roaring_bitmap_t *positions) {
    roaring_uint32_iterator_t next;
    roaring_init_iterator(positions, &next);
    int64_t last = -1;
    for (int i = 0; next.has_value && i < 100000; i++, roaring_advance_uint32_iterator(&next)) {
        fuzz_require(next.current_value > last, "positions ascend");
        last = next.current_value;
    }
    roaring_bitmap_rank(positions, 70000);
    puffin_append_vector(buffer_create(arena), positions);
}

/* The pieces are two bytes that count positions, the body of a deletion vector, and a whole file.
 */
bool fuzz_puffin(Arena *arena, Slice input, Error *error) {
    StorageAccess *access = fuzz_context(arena).access;
    Cursor counted = cursor_over(fuzz_take_piece(arena, &input));
    uint64_t count = cursor_little_endian(&counted, 2);
    Slice blob = as_blob(arena, fuzz_take_piece(arena, &input));
    StorageFile *vector = storage_open(access, arena, fuzz_file(arena, blob, ""), error);
    StorageFile *whole = storage_open(access, arena, fuzz_file(arena, input, ""), error);
    fuzz_require(vector && whole, error->message);
    roaring_bitmap_t *positions = roaring_bitmap_create();
    bool read = puffin_read_vector(vector, 0, (int64_t)blob.length, count, positions, error);
    use_positions(arena, positions); /* also of a wrong count, which most mutations have */
    roaring_bitmap_free(positions);
    return puffin_read_footer(whole, arena, error) && read;
}
