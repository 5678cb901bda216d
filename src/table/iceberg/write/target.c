#include "table/iceberg/write/target.h"

#include "base/digest.h"
#include "base/log.h"
#include "base/random.h"

#include <string.h>

const char *iceberg_new_uuid(Arena *arena) {
    uint8_t bytes[16];
    random_bytes(bytes, sizeof bytes);
    bytes[6] = (uint8_t)(bytes[6] & 0x0f) | 0x40;
    bytes[8] = (uint8_t)(bytes[8] & 0x3f) | 0x80;
    const char *hex = digest_hex(arena, (Slice){(const char *)bytes, sizeof bytes});
    return arena_printf(arena, "%.8s-%.4s-%.4s-%.4s-%s", hex, hex + 8, hex + 12, hex + 16,
                        hex + 20);
}

IcebergTarget *iceberg_target_create(MetaCall call, FormatContext context,
                                     const MetaTable *definition) {
    IcebergTarget *target = arena_new(call.arena, IcebergTarget);
    *target = (IcebergTarget){
        .call = call,
        .context = context,
        .name = arena_printf(call.arena, "%s.%s.%s", call.store->catalog, definition->database,
                             definition->name),
        .definition = definition,
        .files.access = context.access,
        .write_id = iceberg_new_uuid(call.arena),
    };
    target->call.fresh = true;
    return target;
}

IcebergTarget *iceberg_target_of(MetaCall call, const IcebergTable *table, Error *error) {
    if (!metastore_check_writable(call.store, error)) {
        return NULL;
    }
    if (table->files.relocated_to) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Tarn cannot change table '%s': with " ICEBERG_RELOCATE
                  " it is a copy, whose metadata names the original's files",
                  table->base.name);
        return NULL;
    }
    IcebergTarget *target =
        iceberg_target_create(call, table->base.context.files, table->base.definition);
    target->metadata_location = table->metadata_location;
    target->files = table->files;
    return target;
}

bool iceberg_target_reload(IcebergTarget *target, Error *error) {
    MetaTable *definition = NULL;
    if (!metastore_find_table(&target->call, target->definition->database, target->definition->name,
                              &definition, error)) {
        return false;
    }
    if (!definition) {
        return fail(error, ERROR_NO_SUCH_TABLE, "Table '%s' was dropped or renamed meanwhile",
                    target->name);
    }
    const char *location = properties_get(&definition->parameters, META_METADATA_LOCATION);
    const IcebergMetadata *before = target->files.metadata;
    const IcebergMetadata *metadata = before;
    if (location &&
        !(target->metadata_location && strcmp(location, target->metadata_location) == 0)) {
        metadata = iceberg_metadata_read(target->files.access, target->call.arena, location, error);
        if (!metadata) {
            return false;
        }
    }
    if (!location ||
        (before->uuid && metadata->uuid && strcmp(before->uuid, metadata->uuid) != 0)) {
        return fail(error, ERROR_CONFLICT,
                    "Table '%s' was replaced meanwhile; run the statement again", target->name);
    }
    target->definition = definition;
    target->metadata_location = location;
    target->files.metadata = metadata;
    return true;
}

static const char *folder_of(const IcebergTarget *target, const char *property, const char *name) {
    const IcebergMetadata *metadata = target->files.metadata;
    const char *chosen = properties_get(&metadata->properties, property);
    Slice folder = slice_of(chosen ? chosen : metadata->location);
    while (folder.length > 1 && folder.data[folder.length - 1] == '/') {
        folder.length--;
    }
    return arena_printf(target->call.arena, "%.*s%s", SLICE_FORMAT(folder), chosen ? "" : name);
}

const char *iceberg_data_folder(const IcebergTarget *target) {
    return folder_of(target, "write.data.path", "/data");
}

const char *iceberg_metadata_folder(const IcebergTarget *target) {
    return folder_of(target, "write.metadata.path", "/metadata");
}

const char *iceberg_new_file_name(IcebergTarget *target, Arena *arena, const char *prefix,
                                  const char *suffix) {
    return arena_printf(arena, "%s%s-%05zu%s", prefix, target->write_id, target->file_count++,
                        suffix);
}

bool iceberg_write_file(IcebergTarget *target, const char *path, Slice bytes, Error *error) {
    StorageAccess *access = target->files.access;
    Arena *arena = arena_create();
    StorageTraits traits;
    StorageWriter *writer = NULL;
    if (storage_traits(access, path, &traits, error) &&
        (!traits.real_folders || storage_make_folder(access, path_parent(arena, path), error))) {
        writer = storage_create_file(access, arena, path, error);
    }
    bool written = writer && storage_write(writer, bytes, error) && storage_finish(writer, error);
    arena_destroy(arena);
    if (written) {
        vector_push(target->call.arena, &target->written, path);
    }
    return written;
}

void iceberg_delete_files(const IcebergTarget *target, const TextList *paths) {
    StorageAccess *access = storage_access_child(target->call.arena, target->files.access, NULL);
    for (size_t i = 0; i < paths->count; i++) {
        Error error = {0};
        StorageEntry entry;
        /* Metadata can name any path, and deleting a folder would take all that is in it. */
        if (!storage_stat(access, target->call.arena, paths->items[i], &entry, &error) ||
            (entry.kind == ENTRY_FILE && !storage_delete(access, paths->items[i], &error))) {
            log_event(LOG_WARNING, "An unused file of table '%s' is left behind: %s", target->name,
                      error.message);
        }
    }
}

void iceberg_abandon(IcebergTarget *target, size_t first) {
    TextList *written = &target->written;
    if (first < written->count) {
        iceberg_delete_files(
            target, &(TextList){.items = written->items + first, .count = written->count - first});
        written->count = first;
    }
}
