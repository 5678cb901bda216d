/* An ORC footer's tree of types, checked and turned into Tarn's. */
#include "format/orc/file.h"

#include <stdlib.h>

enum {
    DEEPEST_NESTING = 100,
    /* Hive 0.11 and 0.12 declared no digits; later versions read such columns with this scale. */
    UNDECLARED_SCALE = 18,
};

typedef struct SchemaReader {
    Arena *arena;
    const Orc__Footer *footer;
    Type *types;
    size_t next_id;
    bool is_too_deep;
} SchemaReader;

static Type unsupported(const char *name) {
    return (Type){.kind = TYPE_UNSUPPORTED, .name = name};
}

/* Empty if absent. */
static Slice attribute(const Orc__Type *type, const char *key) {
    for (size_t i = 0; i < type->n_attributes; i++) {
        if (slice_is(orc_slice(type->attributes[i]->key), key)) {
            return orc_slice(type->attributes[i]->value);
        }
    }
    return slice_of("");
}

/* Spark stores a TIMESTAMP_NTZ as a long of microseconds, and says so in an attribute. */
static bool is_spark_datetime(const Orc__Type *type) {
    return slice_is(attribute(type, "spark.sql.catalyst.type"), "timestamp_ntz");
}

static int32_t field_id(const Orc__Type *type) {
    int64_t id = 0;
    return slice_to_integer(attribute(type, "iceberg.id"), &id) && id > 0 && id <= INT32_MAX
               ? (int32_t)id
               : 0;
}

static Type decimal_type(const Orc__Type *type) {
    if (type->precision == 0) {
        return type_decimal(DECIMAL_MAX_PRECISION, UNDECLARED_SCALE);
    }
    if (type->precision > DECIMAL_MAX_PRECISION || type->scale > type->precision) {
        return unsupported("decimal of over 38 digits");
    }
    return type_decimal((int)type->precision, (int)type->scale);
}

static Type simple_type(Arena *arena, const Orc__Type *type) {
    static const TypeKind plain[] = {
        [ORC_BOOLEAN] = TYPE_BOOLEAN, [ORC_BYTE] = TYPE_TINYINT, [ORC_SHORT] = TYPE_SMALLINT,
        [ORC_INT] = TYPE_INT,         [ORC_FLOAT] = TYPE_FLOAT,  [ORC_DOUBLE] = TYPE_DOUBLE,
        [ORC_STRING] = TYPE_TEXT,     [ORC_BINARY] = TYPE_BLOB,  [ORC_DATE] = TYPE_DATE,
    };
    switch (type->kind) {
    case ORC_LONG:
        return is_spark_datetime(type) ? type_temporal(TYPE_DATETIME, TIME_MAX_SCALE)
                                       : type_of(TYPE_BIGINT);
    case ORC_TIMESTAMP:
        return type_temporal(TYPE_DATETIME, TIME_MAX_SCALE);
    case ORC_INSTANT:
        return type_temporal(TYPE_TIMESTAMP, TIME_MAX_SCALE);
    case ORC_DECIMAL:
        return decimal_type(type);
    case ORC_VARCHAR:
    case ORC_CHAR:
        /* Not every writer holds its values to the declared length. */
        return type_of(TYPE_TEXT);
    case ORC_UNION:
        return unsupported("uniontype");
    default:
        return type->kind < COUNT_OF(plain)
                   ? type_of(plain[type->kind])
                   : unsupported(arena_printf(arena, "ORC type %u", type->kind));
    }
}

static Fields fields_of(const SchemaReader *reader, const Orc__Type *type) {
    Fields fields = {0};
    for (size_t i = 0; i < type->n_children; i++) {
        Buffer name = {0};
        buffer_append_as_utf8(&name, orc_slice(type->names[i]));
        Field field = {.name = buffer_finish(&name, reader->arena),
                       .type = reader->types[type->children[i]],
                       .id = field_id(reader->footer->types[type->children[i]])};
        vector_push(reader->arena, &fields, field);
    }
    return fields;
}

static int compare_names(const void *a, const void *b) {
    return name_compare(((const Field *)a)->name, ((const Field *)b)->name);
}

/* DuckDB's structs need at least one field, and names that differ. */
static Type struct_type(const SchemaReader *reader, const Orc__Type *type) {
    Fields fields = fields_of(reader, type);
    if (fields.count == 0) {
        return unsupported("struct without fields");
    }
    Field *sorted = arena_copy(reader->arena, fields.items, fields.count * sizeof(Field));
    qsort(sorted, fields.count, sizeof(Field), compare_names);
    for (size_t i = 0; i < fields.count; i++) {
        if (sorted[i].name[0] == '\0' ||
            (i > 0 && compare_names(&sorted[i - 1], &sorted[i]) == 0)) {
            return unsupported("struct with an empty or repeated field name");
        }
    }
    return (Type){.kind = TYPE_STRUCT, .fields = fields};
}

static bool has_right_children(const Orc__Type *type) {
    switch (type->kind) {
    case ORC_LIST:
        return type->n_children == 1;
    case ORC_MAP:
        return type->n_children == 2;
    case ORC_STRUCT:
        return type->n_children == type->n_names;
    default:
        return type->n_children == 0 || type->kind == ORC_UNION || type->kind > ORC_INSTANT;
    }
}

/* Demanding depth-first numbers rules out cycles and shared children. */
static bool read_type(SchemaReader *reader, size_t id, int depth) {
    reader->is_too_deep = depth > DEEPEST_NESTING;
    if (reader->is_too_deep || id != reader->next_id++ || id >= reader->footer->n_types ||
        !has_right_children(reader->footer->types[id])) {
        return false;
    }
    const Orc__Type *type = reader->footer->types[id];
    for (size_t i = 0; i < type->n_children; i++) {
        if (!read_type(reader, type->children[i], depth + 1)) {
            return false;
        }
    }
    Type *types = reader->types;
    if (type->kind == ORC_LIST) {
        types[id] = type_array(reader->arena, types[type->children[0]]);
    } else if (type->kind == ORC_MAP) {
        types[id] = type_map(reader->arena, types[type->children[0]], types[type->children[1]]);
    } else if (type->kind == ORC_STRUCT) {
        types[id] = struct_type(reader, type);
    } else {
        types[id] = simple_type(reader->arena, type);
    }
    return true;
}

/* Such a file holds changes to rows. Matched by name, it would read as rows of NULLs. */
static bool is_acid(const Fields *columns) {
    static const char *const names[] = {"operation", "originalTransaction", "bucket",
                                        "rowId",     "currentTransaction",  "row"};
    bool same = columns->count == COUNT_OF(names);
    for (size_t i = 0; same && i < COUNT_OF(names); i++) {
        same = name_equals(columns->items[i].name, names[i]);
    }
    return same;
}

bool orc_read_schema(Arena *arena, const StorageFile *file, OrcTail *tail, Error *error) {
    SchemaReader reader = {.arena = arena,
                           .footer = tail->footer,
                           .types = arena_array(arena, Type, tail->footer->n_types)};
    if (!read_type(&reader, 0, 0)) {
        return reader.is_too_deep
                   ? storage_fail_damaged(file, error, "its types nest over the limit of %d levels",
                                          DEEPEST_NESTING)
                   : storage_fail_damaged(file, error, "its ORC schema is damaged");
    }
    const Orc__Type *root = tail->footer->types[0];
    tail->types = reader.types;
    if (root->kind == ORC_STRUCT) {
        tail->columns = fields_of(&reader, root);
        tail->column_ids = root->children;
    } else {
        vector_push(arena, &tail->columns, (Field){.name = "_col0", .type = reader.types[0]});
        tail->column_ids = arena_new(arena, uint32_t);
    }
    return !is_acid(&tail->columns) ||
           fail(error, ERROR_NOT_SUPPORTED,
                "ORC file '%s' belongs to a full ACID table, which Tarn does not read; copy its "
                "rows to an ordinary table with Hive",
                storage_file_path(file));
}
