#include "table/iceberg/inspect.h"

#include "format/rows.h"
#include "table/iceberg/inspect_rows.h"

#include <string.h>

typedef struct Inspector {
    const char *suffix;
    bool (*run)(Inspection *inspection, Error *error);
    bool is_of_a_snapshot;
} Inspector;

static const Inspector inspectors[] = {
    {"$snapshots", inspect_snapshots, false}, {"$history", inspect_history, false},
    {"$refs", inspect_refs, false},           {"$manifests", inspect_manifests, true},
    {"$files", inspect_files, true},          {"$partitions", inspect_partitions, true},
};

typedef struct InspectingTable {
    Table base;
    const IcebergTable *inspected;
    const Inspector *inspector;
} InspectingTable;

bool inspection_wants_cell(const Inspection *inspection) {
    return !inspection->columns &&
           inspection->needed[inspection->cells.count % inspection->column_count];
}

void inspection_add(Inspection *inspection, const char *name, Type type, NestedValue value) {
    if (inspection->columns) {
        vector_push(inspection->arena, inspection->columns, (Field){.name = name, .type = type});
    } else {
        vector_push(inspection->arena, &inspection->cells, value);
    }
}

static NestedValue number_cell(int64_t number) {
    return (NestedValue){.scalar = number == ICEBERG_NONE ? (Value){0} : value_integer(number)};
}

void inspection_add_int(Inspection *inspection, const char *name, int64_t number) {
    inspection_add(inspection, name, type_of(TYPE_INT),
                   number_cell(number == (int32_t)number ? number : ICEBERG_NONE));
}

void inspection_add_long(Inspection *inspection, const char *name, int64_t number) {
    inspection_add(inspection, name, type_of(TYPE_BIGINT), number_cell(number));
}

void inspection_add_time(Inspection *inspection, const char *name, int64_t milliseconds) {
    Value time = {.kind = VALUE_TIMESTAMP, .scale = TIME_MAX_SCALE};
    bool overflows = __builtin_mul_overflow(milliseconds, 1000, &time.integer);
    inspection_add(inspection, name, type_temporal(TYPE_TIMESTAMP, TIME_MAX_SCALE),
                   (NestedValue){.scalar = overflows ? (Value){0} : time});
}

Value inspection_text(Inspection *inspection, Slice text) {
    Type type = type_of(TYPE_TEXT);
    return value_text_slice(builder_fit_text(inspection->arena, &type, text));
}

void inspection_add_text(Inspection *inspection, const char *name, const char *text) {
    Value value = text ? inspection_text(inspection, slice_of(text)) : (Value){0};
    inspection_add(inspection, name, type_of(TYPE_TEXT), (NestedValue){.scalar = value});
}

void inspection_push(Inspection *inspection, NestedValue *whole, Value part) {
    vector_push(inspection->arena, &whole->items, (NestedValue){.scalar = part});
}

static bool list_splits(const Table *base, Arena *arena, const TableRequest *request,
                        const Partition *partitions, size_t count, SplitList *list, Error *error) {
    (void)partitions;
    (void)count;
    const InspectingTable *table = (const InspectingTable *)base;
    Inspection inspection = {.arena = arena,
                             .table = table->inspected,
                             .needed = request->needed,
                             .column_count = base->columns.count};
    if (!table->inspector->run(&inspection, error)) {
        return false;
    }
    Split split = {
        .file = rows_as_file(arena, base->name, &base->columns, inspection.cells),
        .counted = ROW_COUNT_EXACT,
        .row_count = inspection.cells.count / base->columns.count,
    };
    vector_push(arena, &list->splits, split);
    return true;
}

static bool get_statistics(const Table *base, Arena *arena, const bool *needed,
                           TableStatistics *statistics, Error *error) {
    (void)base, (void)arena, (void)needed, (void)statistics, (void)error;
    return true;
}

static const TableMethods methods = {
    .kind = "Iceberg metadata",
    .list_splits = list_splits,
    .get_statistics = get_statistics,
};

static const Inspector *find_inspector(const char *name) {
    const char *suffix = strrchr(name, '$');
    for (size_t i = 0; suffix && suffix > name && i < COUNT_OF(inspectors); i++) {
        if (name_equals(suffix, inspectors[i].suffix)) {
            return &inspectors[i];
        }
    }
    return NULL;
}

const char *iceberg_inspected_name(Arena *arena, const char *name) {
    return find_inspector(name)
               ? arena_slice_text(arena, (Slice){name, (size_t)(strrchr(name, '$') - name)})
               : name;
}

static Table *create(Arena *arena, const IcebergTable *inspected, const Inspector *inspector,
                     Error *error) {
    InspectingTable *table = arena_new(arena, InspectingTable);
    *table = (InspectingTable){
        .base = table_base(arena, &methods, &inspected->base.context, inspected->base.definition),
        .inspected = inspected,
        .inspector = inspector,
    };
    table->base.name = arena_printf(arena, "%s%s", inspected->base.name, inspector->suffix);
    Inspection blank = {.arena = arena, .table = inspected, .columns = &table->base.columns};
    return inspector->run(&blank, error) ? &table->base : NULL;
}

Table *iceberg_inspect(Arena *arena, const Table *table, const char *name, Error *error) {
    const IcebergTable *inspected = iceberg_table_of(table);
    const Inspector *inspector = find_inspector(name);
    if (!inspected || !inspector) {
        error_set(error, ERROR_NO_SUCH_TABLE,
                  "Table '%s' doesn't exist, because %s is not an Iceberg table", name,
                  table->name);
        return NULL;
    }
    return create(arena, inspected, inspector, error);
}

Table *iceberg_travel(Arena *arena, const Table *table, Value when, Error *error) {
    if (table->methods != &methods) {
        return iceberg_table_as_of(arena, table, when, error);
    }
    const InspectingTable *current = (const InspectingTable *)table;
    if (!current->inspector->is_of_a_snapshot) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Time travel (AS OF) does not apply to %s, which covers all snapshots",
                  table->name);
        return NULL;
    }
    const Table *past = iceberg_table_as_of(arena, &current->inspected->base, when, error);
    if (past && !iceberg_table_of(past)) {
        error_set(error, ERROR_UNKNOWN_SNAPSHOT,
                  "AS OF on %s needs a value, not a parameter or NULL", table->name);
        return NULL;
    }
    return past ? create(arena, iceberg_table_of(past), current->inspector, error) : NULL;
}
