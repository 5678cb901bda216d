/* An Iceberg table's data files: their shape, their partitions and their names. */
#include "db/quote.h"
#include "engine/iceberg/files.h"
#include "format/orc/writer.h"
#include "net/http.h"

#include <string.h>

enum {
    MAX_FOLDER_NAME = 200,
};

FileShape iceberg_choose_shape(Session *session, const IcebergTarget *target,
                               IcebergFormat *format) {
    const Properties *properties = &target->files.metadata->properties;
    const char *wanted = properties_get(properties, "write.format.default");
    bool orc = wanted && name_equals(wanted, "orc");
    if (wanted && !orc && !name_equals(wanted, "parquet")) {
        session_warn(session, WARNING_NOTE, ERROR_NOT_SUPPORTED,
                     "Tarn writes Parquet to table '%s', whose write.format.default is %s",
                     target->name, wanted);
    }
    const char *codec = properties_get(properties, orc ? "write.orc.compression-codec"
                                                       : "write.parquet.compression-codec");
    *format = orc ? ICEBERG_ORC : ICEBERG_PARQUET;
    return (FileShape){
        .format = orc ? &orc_writer : &parquet_writer,
        .iceberg = true,
        .compression = codec && name_equals(codec, "uncompressed") ? "none" : codec,
    };
}

/* Nothing is read from these names, so a long one is cut. */
const char *iceberg_new_data_path(IcebergTarget *target, Arena *arena, const char *data_folder,
                                  const IcebergSpec *spec, const Value *partition,
                                  const char *suffix) {
    const char *folder = data_folder;
    for (size_t i = 0; i < spec->fields.count; i++) {
        const IcebergPartitionField *field = &spec->fields.items[i];
        Buffer text = {0};
        iceberg_transform_append_text(&text, field->transform, &field->source_type, partition[i]);
        char *name = arena_printf(arena, "%s=%s", http_escape(arena, field->name, ""),
                                  http_escape(arena, buffer_finish(&text, arena), ""));
        size_t length = MINIMUM(strlen(name), MAX_FOLDER_NAME);
        while (name[length - 1] == '%' || name[length - 2] == '%') {
            length--;
        }
        name[length] = '\0';
        folder = path_join(arena, folder, name);
    }
    return path_join(arena, folder, iceberg_new_file_name(target, arena, "", suffix));
}

bool iceberg_run_request(Session *session, IcebergTarget *target, FilesRequest *request,
                         WrittenFiles *files, Error *error) {
    Arena *arena = target->call.arena;
    request->with_metrics = true;
    request->access = target->files.access;
    if (!engine_write_files(session, arena, request, files, error)) {
        return false;
    }
    for (size_t i = 0; i < files->count; i++) {
        vector_push(arena, &target->written, files->items[i].path);
    }
    return true;
}

static bool has_kind(const IcebergType *type, IcebergKind kind) {
    bool found = type->kind == kind;
    for (size_t i = 0; !found && i < type->fields.count; i++) {
        found = has_kind(&type->fields.items[i].type, kind);
    }
    return found;
}

bool engine_check_rewritable(const IcebergTarget *target, Error *error) {
    const IcebergFields *fields = &target->files.metadata->schema->fields;
    for (size_t i = 0; i < fields->count; i++) {
        const IcebergType *type = &fields->items[i].type;
        bool variant = has_kind(type, ICEBERG_VARIANT);
        if (variant || has_kind(type, ICEBERG_TIMESTAMP_NS) ||
            has_kind(type, ICEBERG_TIMESTAMPTZ_NS)) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "Tarn cannot rewrite rows of table '%s': column '%s' would lose %s",
                        target->name, fields->items[i].name,
                        variant ? "the types within its VARIANT, which is read as JSON"
                                : "its nanoseconds");
        }
    }
    return true;
}

/* The writers' own marks for what SQL has no type for. */
static void mark_stored_forms(Type *sql, const IcebergType *type) {
    if (type->kind == ICEBERG_TIMESTAMP_NS || type->kind == ICEBERG_TIMESTAMPTZ_NS) {
        sql->scale = NANOSECOND_SCALE;
    } else if (type->kind == ICEBERG_FIXED) {
        *sql = type_sized(TYPE_BINARY, type->length);
    }
    for (size_t i = 0; i < type->fields.count; i++) {
        mark_stored_forms(&sql->fields.items[i].type, &type->fields.items[i].type);
    }
}

/* Files leave out the columns of type unknown. Returns the query of the rest. */
static const char *choose_columns(const IcebergTarget *target, const char *sql, Lineage lineage,
                                  IcebergFormat format, Fields *columns, Error *error) {
    static const Field lineage_columns[] = {
        {.name = "_row_id", .id = ICEBERG_ROW_ID_ID, .type.kind = TYPE_BIGINT},
        {.name = "_last_updated_sequence_number",
         .id = ICEBERG_LAST_UPDATED_ID,
         .type.kind = TYPE_BIGINT},
    };
    Arena *arena = target->call.arena;
    const IcebergFields *fields = &target->files.metadata->schema->fields;
    Fields all = iceberg_sql_fields(arena, fields);
    Buffer *query = buffer_create(arena);
    for (size_t i = 0; i < fields->count + lineage; i++) {
        const IcebergType *type = i < fields->count ? &fields->items[i].type : NULL;
        Field column = type ? all.items[i] : lineage_columns[i - fields->count];
        if (type && type->kind == ICEBERG_UNKNOWN) {
            continue;
        }
        if (type && (has_kind(type, ICEBERG_UNKNOWN) || has_kind(type, ICEBERG_UNSUPPORTED))) {
            error_set(error, ERROR_NOT_SUPPORTED,
                      "Tarn cannot write the type of column '%s' of table '%s'", column.name,
                      target->name);
            return NULL;
        }
        if (type && format == ICEBERG_PARQUET && has_kind(type, ICEBERG_FIXED)) {
            error_set(error, ERROR_NOT_SUPPORTED,
                      "Tarn cannot write the type fixed of column '%s' of table '%s' as Parquet",
                      column.name, target->name);
            return NULL;
        }
        if (type) {
            mark_stored_forms(&column.type, type);
        }
        buffer_printf(query, "%s s.o%zu AS o%zu", columns->count ? "," : "SELECT", i,
                      columns->count);
        vector_push(arena, columns, column);
    }
    if (columns->count == fields->count + lineage) {
        return sql;
    }
    buffer_printf(query, " FROM (%s) AS s", sql);
    return buffer_text(query);
}

/* The SQL of the field that has the id, if only structs lead to it from `parent`. */
static const char *source_sql(Arena *arena, const Fields *fields, const char *parent, int32_t id) {
    for (size_t i = 0; i < fields->count; i++) {
        const Field *field = &fields->items[i];
        const char *sql = parent ? arena_printf(arena, "struct_extract_at(%s, %zu)", parent, i + 1)
                                 : arena_printf(arena, "o%zu", i);
        if (field->id != id) {
            sql = field->type.kind == TYPE_STRUCT ? source_sql(arena, &field->type.fields, sql, id)
                                                  : NULL;
        }
        if (sql) {
            return sql;
        }
    }
    return NULL;
}

static bool choose_keys(const IcebergTarget *target, FilesRequest *request, Error *error) {
    Arena *arena = target->call.arena;
    const IcebergSpec *spec = target->files.metadata->spec;
    for (size_t i = 0; i < spec->fields.count; i++) {
        const IcebergPartitionField *field = &spec->fields.items[i];
        if (field->transform.kind == TRANSFORM_VOID) {
            continue;
        }
        const char *source = source_sql(arena, &request->shape.columns, NULL, field->source_id);
        if (!source || !iceberg_transform_accepts(field->transform, &field->source_type)) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "Tarn cannot write table '%s', which is partitioned by the transform '%s' "
                        "as '%s'",
                        target->name, field->transform.name, field->name);
        }
        Buffer *sql = buffer_create(arena);
        buffer_printf(sql, PARTITION_FUNCTION "(%s, ", source);
        sql_append_string(sql, slice_of(field->transform.name));
        buffer_append_text(sql, ", ");
        sql_append_string(sql, slice_of(field->source_type.name));
        buffer_append_text(sql, ")");
        vector_push(arena, &request->keys, (WriteKey){buffer_text(sql), type_of(TYPE_BLOB)});
    }
    return true;
}

static const Value *partition_of(Arena *arena, const IcebergSpec *spec, const Value *key) {
    Value *partition = arena_array(arena, Value, spec->fields.count);
    for (size_t i = 0; i < spec->fields.count; i++) {
        const IcebergPartitionField *field = &spec->fields.items[i];
        Value encoded = field->transform.kind == TRANSFORM_VOID ? (Value){0} : *key++;
        if (encoded.kind != VALUE_NULL) {
            IcebergType type = iceberg_transform_type(field->transform, &field->source_type);
            partition[i] = iceberg_value_decode(&type, arena_slice(arena, encoded.bytes));
        }
    }
    return partition;
}

typedef struct Naming {
    IcebergTarget *target;
    const char *folder;
} Naming;

static const char *name_file(void *context, Arena *arena, const Value *key, size_t number,
                             Error *error) {
    (void)number;
    (void)error;
    const Naming *naming = context;
    const IcebergSpec *spec = naming->target->files.metadata->spec;
    return iceberg_new_data_path(naming->target, arena, naming->folder, spec,
                                 partition_of(arena, spec, key), "");
}

bool engine_write_iceberg(Session *session, IcebergChange *change, const char *sql, Lineage lineage,
                          uint64_t *row_count, Error *error) {
    IcebergTarget *target = change->target;
    Arena *arena = target->call.arena;
    const IcebergMetadata *metadata = target->files.metadata;
    FilesRequest request = {
        .target_size = (uint64_t)iceberg_target_file_size(metadata),
        .name_file = name_file,
        .context = &(Naming){target, iceberg_data_folder(target)},
    };
    IcebergFormat format;
    WrittenFiles files = {0};
    request.shape = iceberg_choose_shape(session, target, &format);
    request.sql = choose_columns(target, sql, lineage, format, &request.shape.columns, error);
    if (!request.sql || !choose_keys(target, &request, error) ||
        !iceberg_run_request(session, target, &request, &files, error)) {
        return false;
    }
    for (size_t i = 0; i < files.count; i++) {
        const WrittenFile *file = &files.items[i];
        IcebergEntry entry = iceberg_new_entry(ICEBERG_DATA, format, file->path,
                                               partition_of(arena, metadata->spec, file->key));
        if (!iceberg_describe_file(target, metadata->schema, file, &entry, error)) {
            return false;
        }
        vector_push(arena, &change->delta.added, (IcebergNewFile){metadata->spec, entry});
        *row_count += file->row_count;
    }
    return true;
}
