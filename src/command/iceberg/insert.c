/* INSERT INTO, INSERT OVERWRITE and TRUNCATE. */
#include "command/iceberg/run.h"
#include "engine/engine.h"

typedef struct Insertion {
    IcebergRun *run;
    const InsertStatement *statement;
    const IcebergSpec *spec;
    LocalColumns columns; /* the default of one that PARTITION fixes is that value */
    bool *fixed;          /* for each column */
    IcebergScope named;   /* what PARTITION fixes */
    Value *partition;
} Insertion;

/* Where the spec has that column itself; SIZE_MAX if nowhere. */
static size_t find_identity(const IcebergSpec *spec, int32_t source_id) {
    for (size_t i = 0; i < spec->fields.count; i++) {
        const IcebergPartitionField *field = &spec->fields.items[i];
        if (field->source_id == source_id && field->transform.kind == TRANSFORM_IDENTITY) {
            return i;
        }
    }
    return SIZE_MAX;
}

static bool read_key(Insertion *insertion, const PartitionKey *key, Error *error) {
    IcebergRun *run = insertion->run;
    const Field *field = fields_find(&run->table->columns, key->column);
    size_t place = field ? find_identity(insertion->spec, field->id) : SIZE_MAX;
    if (place == SIZE_MAX) {
        return fail(error, ERROR_UNKNOWN_COLUMN,
                    "'%s' is not a column that table '%s' is partitioned by as it is", key->column,
                    run->table->name);
    }
    size_t index = (size_t)(field - run->table->columns.items);
    LocalColumn *column = &insertion->columns.items[index];
    if (insertion->fixed[index]) {
        return fail(error, ERROR_COLUMN_SPECIFIED_TWICE, "Partition key '%s' specified twice",
                    key->column);
    }
    if (!key->value) {
        return true;
    }
    insertion->fixed[index] = true;
    column->default_kind = DEFAULT_CONSTANT;
    vector_push(run->arena, &insertion->named.fields, place);
    return engine_evaluate(run->binder, key->value, field, &column->default_value, NULL, error) &&
           (column->default_value.kind == VALUE_NULL ||
            iceberg_value_from_sql(run->arena, &insertion->spec->fields.items[place].source_type,
                                   column->default_value, &insertion->partition[place]) ||
            fail(error, ERROR_INCORRECT_VALUE, "Incorrect value for partition key '%s'",
                 key->column));
}

/* The columns that the statement's values go to. */
static bool list_targets(const Insertion *insertion, TextList *names, Error *error) {
    const Fields *fields = &insertion->run->table->columns;
    *names = insertion->statement->columns;
    for (size_t i = 0; i < names->count; i++) {
        const Field *field = fields_find(fields, names->items[i]);
        if (field && insertion->fixed[field - fields->items]) {
            return fail(error, ERROR_COLUMN_SPECIFIED_TWICE, "Column '%s' specified twice",
                        field->name);
        }
    }
    if (names->count > 0 || insertion->named.fields.count == 0) {
        return true;
    }
    *names = (TextList){0};
    for (size_t i = 0; i < fields->count; i++) {
        if (!insertion->fixed[i]) {
            vector_push(insertion->run->arena, names, fields->items[i].name);
        }
    }
    return names->count > 0 ||
           fail(error, ERROR_VALUE_COUNT, "PARTITION leaves no column for the statement's values");
}

/* A partition is named once every column that can be named has a value. Otherwise those that
 * receive rows are replaced; a table without partitions is one. */
static const IcebergScope *scope_of(Insertion *insertion, const IcebergChange *change) {
    Arena *arena = insertion->run->arena;
    IcebergScope *receiving = arena_new(arena, IcebergScope);
    size_t nameable = 0;
    for (size_t i = 0; i < insertion->spec->fields.count; i++) {
        IcebergTransformKind kind = insertion->spec->fields.items[i].transform.kind;
        nameable += kind == TRANSFORM_IDENTITY;
        if (kind != TRANSFORM_VOID) {
            vector_push(arena, &receiving->fields, i);
        }
    }
    if (nameable > 0 && insertion->named.fields.count == nameable) {
        vector_push(arena, &insertion->named.partitions, insertion->partition);
        return &insertion->named;
    }
    for (size_t i = 0; i < change->delta.added.count; i++) {
        vector_push(arena, &receiving->partitions, change->delta.added.items[i].entry.partition);
    }
    return receiving;
}

static bool insert(IcebergRun *run, Error *error) {
    const InsertStatement *statement = run->context;
    if (!iceberg_run_open(run, error)) {
        return false;
    }
    const IcebergSpec *spec = run->target->files.metadata->spec;
    Insertion insertion = {
        .run = run,
        .statement = statement,
        .spec = spec,
        .fixed = arena_array(run->arena, bool, run->table->columns.count),
        .partition = arena_array(run->arena, Value, spec->fields.count),
    };
    bool valid = lake_columns_of(run->arena, run->table, &insertion.columns, error);
    for (size_t i = 0; valid && i < statement->partition.count; i++) {
        valid = read_key(&insertion, &statement->partition.items[i], error);
    }
    TextList names = {0};
    Query *rows =
        valid && list_targets(&insertion, &names, error)
            ? bind_rows_into(run->binder, statement->source, insertion.columns, &names, error)
            : NULL;
    IcebergChange *change = rows ? iceberg_run_change(run, error) : NULL;
    if (!change || !iceberg_run_query(run, change, rows, LINEAGE_NEW,
                                      &run->lake->command->outcome.affected_rows, error)) {
        return false;
    }
    change->delta.overwrites = statement->overwrite;
    return (!statement->overwrite ||
            iceberg_change_replace(change, scope_of(&insertion, change), error)) &&
           iceberg_commit(run->target, iceberg_change_propose, change, error);
}

static const char *unsupported_form(const InsertStatement *statement) {
    if (statement->replace || statement->on_duplicate.count > 0) {
        return statement->replace ? "REPLACE" : "ON DUPLICATE KEY UPDATE";
    }
    if (statement->ignore) {
        return "INSERT IGNORE";
    }
    return statement->if_not_exists ? "INSERT OVERWRITE ... IF NOT EXISTS" : NULL;
}

bool command_iceberg_insert(LakeTarget *lake, const InsertStatement *statement, Error *error) {
    const char *form = unsupported_form(statement);
    return form ? fail(error, ERROR_NOT_SUPPORTED,
                       "Tarn does not support %s on the Iceberg table '%s'; use MERGE", form,
                       lake->name.table)
                : iceberg_run(lake, insert, statement, error);
}

static bool remove_all_rows(IcebergRun *run, Error *error) {
    IcebergChange *change = iceberg_run_open(run, error) ? iceberg_run_change(run, error) : NULL;
    return change && iceberg_change_replace(change, NULL, error) &&
           iceberg_commit(run->target, iceberg_change_propose, change, error);
}

bool command_iceberg_truncate(LakeTarget *lake, Error *error) {
    return iceberg_run(lake, remove_all_rows, NULL, error);
}
