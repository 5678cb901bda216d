/* The tables and clauses of a query, as Spark SQL. */
#include "engine/spark/emit.h"
#include "table/iceberg/table.h"

#include <inttypes.h>
#include <string.h>

Properties spark_settings(Arena *arena) {
    static const Property settings[] = {
        /* The plan names the session's zone wherever that matters, and has instants in UTC. */
        {"spark.sql.session.timeZone", "UTC"},
        {"spark.sql.ansi.enabled", "true"},
        {"spark.sql.decimalOperations.allowPrecisionLoss", "false"},
        {"spark.sql.parser.escapedStringLiterals", "false"},
        {"spark.sql.timestampType", "TIMESTAMP_LTZ"},
        {"spark.sql.orderByOrdinal", "true"},
        {"spark.sql.files.ignoreCorruptFiles", "false"},
        {"spark.sql.files.ignoreMissingFiles", "false"},
    };
    return properties_copy(
        arena, &(Properties){.items = (Property *)settings, .count = COUNT_OF(settings)});
}

static void emit_name(SparkEmitter *emitter, const char *name, const char *after) {
    buffer_append_quoted(emitter->sql, slice_of(name), '`');
    spark_emit_text(emitter, after);
}

/* Why Spark would not read the rows that Tarn does; NULL if it would. */
static const char *table_obstacle(const Table *table) {
    static const char *const unheeded[] = {"skip.header.line.count", "skip.footer.line.count",
                                           ICEBERG_RELOCATE};
    const Properties *parameters = &table->definition->parameters;
    for (size_t i = 0; i < COUNT_OF(unheeded); i++) {
        if (properties_get(parameters, unheeded[i]) ||
            properties_get(&table->definition->storage.serde_parameters, unheeded[i])) {
            return unheeded[i];
        }
    }
    const char *transactional = properties_get(parameters, "transactional");
    if (transactional && name_equals(transactional, "true")) {
        return "transactional";
    }
    const IcebergTable *iceberg = iceberg_table_of(table);
    if (!iceberg) {
        return strcmp(table->methods->kind, "Hive") == 0 ? NULL : table->methods->kind;
    }
    /* Spark reads a snapshot with the schema that it was written under. */
    return !iceberg->snapshot || iceberg->snapshot->schema_id != iceberg->schema->id
               ? "no snapshot since its columns were set"
               : NULL;
}

/* Tarn shows a Hive table's timestamp in the zone that its file names, or else in the catalog's.
 * Spark's files name none, and it has them in UTC here. */
static bool reads_alike(const Table *table, const PlanColumn *column) {
    return !column->hidden &&
           (column->field.type.kind != TYPE_DATETIME || iceberg_table_of(table) ||
            (properties_get(&table->definition->parameters, "spark.sql.create.version") &&
             time_zone_is_utc(table->context.store->time_zone)));
}

/* Spark pads a CHAR. */
static void emit_table(SparkEmitter *emitter, const Source *source) {
    const Table *table = source->lake.table;
    const char *obstacle = table_obstacle(table);
    if (obstacle) {
        spark_refuse(emitter, "the table %s (%s)", table->name, obstacle);
        return;
    }
    spark_emit_text(emitter, "(SELECT 1 AS one");
    for (size_t i = 0; i < source->columns.count; i++) {
        const PlanColumn *column = source->columns.items[i];
        if (column->needed && !reads_alike(table, column)) {
            spark_refuse(emitter, "the column %s of %s", column->field.name, table->name);
        } else if (column->needed) {
            spark_emit_text(emitter,
                            column->field.type.kind == TYPE_CHAR ? ", CAST(rtrim(" : ", CAST((");
            emit_name(emitter, column->field.name, ")");
            buffer_printf(emitter->sql, " AS %s) AS o%zu", spark_type(emitter, column->field.type),
                          i);
        }
    }
    const IcebergTable *iceberg = iceberg_table_of(table);
    spark_emit_text(emitter, " FROM ");
    emit_name(emitter, iceberg ? emitter->iceberg_catalog : "spark_catalog", ".");
    emit_name(emitter, table->definition->database, ".");
    emit_name(emitter, table->definition->name, "");
    if (iceberg) {
        buffer_printf(emitter->sql, " VERSION AS OF %" PRId64, iceberg->snapshot->id);
    }
    spark_emit_text(emitter, ")");
}

static void emit_nested(SparkEmitter *emitter, const Query *query) {
    spark_emit_text(emitter, "(");
    spark_emit_query(emitter, query);
    spark_emit_text(emitter, ")");
}

static void emit_source(SparkEmitter *emitter, const Source *source) {
    if (source->kind == SOURCE_JOIN) {
        bool nested = source->join.right->kind == SOURCE_JOIN;
        emit_source(emitter, source->join.left);
        buffer_printf(emitter->sql, " %s %s", source_join_words(source->join.kind),
                      nested ? "(" : "");
        emit_source(emitter, source->join.right);
        spark_emit_text(emitter, nested ? ") ON " : " ON ");
        if (source->join.condition) {
            spark_emit_expression(emitter, source->join.condition);
        } else {
            spark_emit_text(emitter, "true");
        }
        return;
    }
    if (source->kind == SOURCE_LAKE) {
        emit_table(emitter, source);
    } else if (source->kind == SOURCE_QUERY) {
        emit_nested(emitter, source->derived);
    } else if (source->kind == SOURCE_COMMON && !source->common->recursive) {
        buffer_printf(emitter->sql, "w%d", source->common->id);
    } else {
        spark_refuse(emitter, source->kind == SOURCE_COMMON ? "a recursive query" : "UNNEST");
    }
    buffer_printf(emitter->sql, " r%d", source->id);
}

/* A key that is an output goes by its place, which no column can shadow. */
static void emit_order_and_limit(SparkEmitter *emitter, const Query *query) {
    for (size_t i = 0; i < query->order.count; i++) {
        size_t place = 0;
        bool is_output = false;
        for (size_t output = 0; !is_output && output < query->outputs.count; output++) {
            place += query->needed.items[output];
            is_output = query->needed.items[output] &&
                        query->outputs.items[output] == query->order.items[i].key;
        }
        spark_emit_text(emitter, i == 0 ? " ORDER BY " : ", ");
        if (is_output) {
            buffer_printf(emitter->sql, "%zu", place);
        } else {
            spark_emit_expression(emitter, query->order.items[i].key);
        }
        spark_emit_direction(emitter, &query->order.items[i]);
    }
    if (MAXIMUM(query->limit, 0) + query->offset > INT32_MAX) {
        spark_refuse(emitter, "so large a LIMIT");
    }
    if (query->limit >= 0) {
        buffer_printf(emitter->sql, " LIMIT %" PRId64, query->limit);
    }
    if (query->offset > 0) {
        buffer_printf(emitter->sql, " OFFSET %" PRId64, query->offset);
    }
}

static void emit_outputs(SparkEmitter *emitter, const Query *query) {
    const char *separator = "";
    for (size_t i = 0; i < query->outputs.count; i++) {
        if (query->needed.items[i]) {
            spark_emit_text(emitter, separator);
            spark_emit_expression(emitter, query->outputs.items[i]);
            buffer_printf(emitter->sql, " AS o%zu", i);
            separator = ", ";
        }
    }
    if (!*separator) {
        spark_emit_text(emitter, query->grouped ? "count(*)" : "1");
    }
}

static void emit_select(SparkEmitter *emitter, const Query *query) {
    if (query->explodes || query->grouping_sets.count > 0 || query->distinct_on.count > 0) {
        const char *other = query->explodes ? "a table function" : "DISTINCT that ignores case";
        spark_refuse(emitter, "%s", query->grouping_sets.count > 0 ? "grouping sets" : other);
    }
    spark_emit_text(emitter, query->distinct ? "SELECT DISTINCT " : "SELECT ");
    emit_outputs(emitter, query);
    if (query->from) {
        spark_emit_text(emitter, " FROM ");
        emit_source(emitter, query->from);
    }
    spark_emit_text(emitter, query->where.count > 0 ? " WHERE " : "");
    spark_emit_expressions(emitter, &query->where, " AND ");
    if (query->group_keys.count > 0) {
        spark_emit_text(emitter, query->rollup ? " GROUP BY ROLLUP (" : " GROUP BY ");
        spark_emit_expressions(emitter, &query->group_keys, ", ");
        spark_emit_text(emitter, query->rollup ? ") HAVING count(*) > 0" : "");
    }
    emit_order_and_limit(emitter, query);
}

static void emit_values(SparkEmitter *emitter, const Query *query) {
    for (size_t row = 0; row < query->rows.count; row++) {
        spark_emit_text(emitter, row > 0 ? " UNION ALL SELECT " : "SELECT ");
        for (size_t i = 0; i < query->columns.count; i++) {
            spark_emit_text(emitter, i > 0 ? ", " : "");
            spark_emit_expression(emitter, query->rows.items[row][i]);
            buffer_printf(emitter->sql, " AS o%zu", i);
        }
    }
}

void spark_emit_query(SparkEmitter *emitter, const Query *query) {
    const char *separator = "WITH ";
    for (size_t i = 0; !emitter->obstacle && i < query->with.count; i++) {
        const CommonTable *common = query->with.items[i];
        if (common->query->readers > 0) {
            buffer_printf(emitter->sql, "%sw%d AS ", separator, common->id);
            emit_nested(emitter, common->query);
            separator = ", ";
        }
    }
    if (emitter->obstacle) {
        return;
    }
    if (query->kind == QUERY_SELECT) {
        emit_select(emitter, query);
    } else if (query->kind == QUERY_VALUES) {
        emit_values(emitter, query);
    }
    for (size_t i = 0; i < query->operands.count; i++) {
        if (i > 0) {
            buffer_printf(emitter->sql, " %s %s", query_operator_word(query->kind),
                          query->distinct ? "" : "ALL ");
        }
        emit_nested(emitter, query->operands.items[i]);
    }
}

void spark_emit_result(SparkEmitter *emitter, const Query *query) {
    for (size_t i = 0; i < query->columns.count; i++) {
        bool is_instant = query->columns.items[i].type.kind == TYPE_TIMESTAMP;
        buffer_printf(emitter->sql, "%s%s(o%zu)", i == 0 ? "SELECT " : ", ",
                      is_instant ? "unix_micros" : "", i);
    }
    spark_emit_text(emitter, " FROM ");
    emit_nested(emitter, query);
}
