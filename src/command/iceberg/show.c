/* The clauses of SHOW CREATE TABLE that an Iceberg table's metadata gives. */
#include "command/iceberg/definition.h"

#include <string.h>

const char *command_iceberg_shown_format(Arena *arena, const IcebergTable *table) {
    const IcebergSpec *spec = table->files.metadata->spec;
    Buffer text = {0};
    for (size_t i = 0; i < spec->fields.count; i++) {
        IcebergTransform transform = spec->fields.items[i].transform;
        const char *column =
            iceberg_dotted_name(arena, &table->schema->fields, spec->fields.items[i].source_id);
        bool bare = transform.kind == TRANSFORM_IDENTITY;
        if (!column || transform.kind == TRANSFORM_VOID) {
            continue;
        }
        buffer_append_text(&text, text.length > 0 ? ", " : " PARTITIONED BY SPEC (");
        if (!bare) {
            buffer_printf(&text, "%.*s(", (int)strcspn(transform.name, "["), transform.name);
        }
        if (transform.kind == TRANSFORM_BUCKET || transform.kind == TRANSFORM_TRUNCATE) {
            buffer_printf(&text, "%d, ", transform.parameter);
        }
        buffer_append_quoted(&text, slice_of(column), '`');
        buffer_append_text(&text, bare ? "" : ")");
    }
    buffer_append_text(&text, text.length > 0 ? ") STORED BY ICEBERG" : " STORED BY ICEBERG");
    return buffer_finish(&text, arena);
}

Properties command_iceberg_shown_properties(Arena *arena, const IcebergTable *table) {
    const IcebergMetadata *metadata = table->files.metadata;
    Properties properties = properties_copy(arena, &metadata->properties);
    properties_set(arena, &properties, FORMAT_VERSION,
                   arena_printf(arena, "%d", metadata->format_version));
    return properties;
}
