/* CREATE EXTERNAL TABLE ... PROPERTIES (TYPE = 'ODPS', ...), and its SHOW CREATE. Positions are
 * turned into MaxCompute's names at once, so a later change there cannot shift the columns. */
#include "command/external.h"

#include "catalog/external.h"
#include "command/catalog.h"
#include "command/ddl/definition.h"
#include "table/odps/values.h"

#include <string.h>

typedef struct Mapper {
    const Command *command;
    const CreateTableStatement *statement;
    const MetaTable *source;
    OdpsColumns sources; /* its columns, then its partition keys */
    bool *is_mapped;
    LocalTable *table;
    ExternalTable external;
} Mapper;

static size_t data_count(const Mapper *mapper) {
    return mapper->source->storage.columns.count;
}

static void add_column(Mapper *mapper, size_t place, const Field *field) {
    Arena *arena = mapper->command->arena;
    bool is_key = place >= data_count(mapper);
    size_t index = is_key ? place - data_count(mapper) : place;
    const MetaColumns *list =
        is_key ? &mapper->source->partition_keys : &mapper->source->storage.columns;
    const char *prefix = is_key ? EXTERNAL_PARTITION_COLUMN : EXTERNAL_DATA_COLUMN;
    vector_push(arena, &mapper->external.columns,
                (ExternalColumn){.mapped_to = arena_printf(arena, "%s%zu", prefix, index + 1),
                                 .source = list->items[index]});
    LocalColumn column =
        definition_column_of_result(&(ResultColumn){.name = field->name, .type = field->type});
    column.field.comment = field->comment;
    definition_append(arena, mapper->table, column);
    mapper->is_mapped[place] = true;
}

static bool is_listed(const TextList *names, const char *name) {
    bool found = false;
    for (size_t i = 0; i < names->count; i++) {
        found = found || name_equals(names->items[i], name);
    }
    return found;
}

/* `counts` are those of the data and the partition columns before this one. */
static bool find_place(const Mapper *mapper, const ColumnDefinition *given, size_t counts[2],
                       size_t *place, Error *error) {
    bool is_key = is_listed(&mapper->statement->external_partitions, given->name);
    const char *prefix = is_key ? EXTERNAL_PARTITION_COLUMN : EXTERNAL_DATA_COLUMN;
    int64_t number = (int64_t)++counts[is_key];
    if (given->mapped_to &&
        !(text_starts_with(given->mapped_to, prefix) &&
          slice_to_integer(slice_of(given->mapped_to + strlen(prefix)), &number))) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Column '%s' is %sin PARTITION BY, so it takes AS (%sN), not AS (%s)",
                    given->name, is_key ? "" : "not ", prefix, given->mapped_to);
    }
    size_t limit = is_key ? mapper->source->partition_keys.count : data_count(mapper);
    if (number < 1 || (uint64_t)number > limit) {
        return fail(error, ERROR_ODPS_TYPE_MISMATCH,
                    "Column '%s' stands for %s %lld of MaxCompute's table '%s', which has %zu",
                    given->name, is_key ? "partition key" : "column", (long long)number,
                    mapper->source->name, limit);
    }
    *place = (is_key ? data_count(mapper) : 0) + (size_t)number - 1;
    return !mapper->is_mapped[*place] ||
           fail(error, ERROR_BAD_ARGUMENT, "Two columns stand for MaxCompute's '%s'",
                mapper->sources.items[*place].source);
}

static bool map_column(Mapper *mapper, const ColumnDefinition *given, size_t counts[2],
                       Error *error) {
    if (given->not_null || given->auto_increment || given->default_value || given->on_update ||
        given->type.collation != COLLATION_BINARY) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support NOT NULL, DEFAULT, AUTO_INCREMENT, ON UPDATE or a _ci "
                    "collation on column '%s' of an external table",
                    given->name);
    }
    size_t place = 0;
    if (!find_place(mapper, given, counts, &place, error)) {
        return false;
    }
    OdpsColumn column = mapper->sources.items[place];
    Type source = column.field.type;
    column.field = (Field){.name = given->name, .type = given->type, .comment = given->comment};
    /* JSON is how nested and unknown types are shown, and stands for whatever they are. */
    bool is_opaque = type_is_nested(source) || source.kind == TYPE_UNSUPPORTED;
    if (!(is_opaque && given->type.kind == TYPE_JSON) &&
        !odps_check_types(&column, source, error)) {
        return false;
    }
    add_column(mapper, place, &column.field);
    return true;
}

static bool map_columns(Mapper *mapper, Error *error) {
    const CreateTableStatement *statement = mapper->statement;
    size_t counts[2] = {0};
    for (size_t i = 0; i < statement->columns.count; i++) {
        if (!map_column(mapper, &statement->columns.items[i], counts, error)) {
            return false;
        }
    }
    for (size_t i = 0; i < mapper->sources.count; i++) {
        const OdpsColumn *source = &mapper->sources.items[i];
        if (statement->columns.count == 0) {
            add_column(mapper, i, &source->field);
        } else if (source->is_partition && !mapper->is_mapped[i]) {
            return fail(error, ERROR_ODPS_TYPE_MISMATCH,
                        "MaxCompute's table '%s' is partitioned by '%s'; define a column for it, "
                        "and list that in PARTITION BY",
                        mapper->source->name, source->source);
        }
    }
    for (size_t i = 0; i < statement->external_partitions.count; i++) {
        const char *name = statement->external_partitions.items[i];
        const LocalColumn *column = local_find_column(mapper->table, name);
        if (!column ||
            !text_starts_with(
                mapper->external.columns.items[column - mapper->table->columns.items].mapped_to,
                EXTERNAL_PARTITION_COLUMN)) {
            return fail(error, ERROR_UNKNOWN_COLUMN, "Unknown column '%s' in 'PARTITION BY'", name);
        }
    }
    return true;
}

static LocalTable *start_table(const Command *command, Error *error) {
    ObjectName name = {0};
    if (!ddl_qualify(command, command->statement->create_table->name,
                     "CREATE EXTERNAL TABLE ... PROPERTIES", &name, error) ||
        !ddl_lock(command, &name, 1, error)) {
        return NULL;
    }
    const LocalDatabase *database = ddl_database_for(command, name, error);
    if (database && ddl_find(command, name)) {
        error_set(error, ERROR_TABLE_EXISTS, "Table '%s' already exists", name.table);
        return NULL;
    }
    return database ? ddl_new_table(command, database, name.table) : NULL;
}

static bool create_table(const Command *command, Error *error) {
    Session *session = command->session;
    Arena *arena = command->arena;
    Mapper mapper = {.command = command, .statement = command->statement->create_table};
    Properties *properties = &mapper.external.properties;
    if (mapper.statement->temporary) {
        return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support TEMPORARY external tables");
    }
    if (!external_check_properties(session, arena, &mapper.statement->external_properties,
                                   properties, error)) {
        return false;
    }
    LocalTable *table = mapper.table = start_table(command, error);
    mapper.source = table ? external_fetch_source(session, arena, properties, error) : NULL;
    if (!mapper.source) {
        return false;
    }
    table->collation = COLLATION_BINARY;
    mapper.sources = odps_columns_of(arena, mapper.source);
    mapper.is_mapped = arena_array(arena, bool, mapper.sources.count);
    if (!definition_options(command, table, &mapper.statement->options, error) ||
        !map_columns(&mapper, error) || !definition_finish(arena, table, error)) {
        return false;
    }
    table->external = external_store(session, arena, &mapper.external, error);
    return table->external &&
           ddl_apply(command, &(LocalChange){.kind = LOCAL_CREATE_TABLE, .after = table}, error);
}

bool command_create_external_table(Command *command, Error *error) {
    return create_table(command, error) ||
           ddl_excuse(command, command->statement->create_table->if_not_exists, ERROR_TABLE_EXISTS,
                      error);
}

static void append_comment(const Command *command, Buffer *sql, const char *comment) {
    if (comment) {
        buffer_append_text(sql, " COMMENT ");
        command_append_literal(command, sql, comment);
    }
}

static const char *definition_sql(const Command *command, const LocalTable *table,
                                  const ExternalTable *external) {
    Buffer *sql = buffer_create(command->arena);
    Buffer *keys = buffer_create(command->arena);
    buffer_append_text(sql, "CREATE EXTERNAL TABLE ");
    buffer_append_quoted(sql, slice_of(table->name), '`');
    for (size_t i = 0; i < table->columns.count; i++) {
        const Field *field = &table->columns.items[i].field;
        const char *mapped_to = external->columns.items[i].mapped_to;
        buffer_append_text(sql, i == 0 ? " (\n  " : ",\n  ");
        buffer_append_quoted(sql, slice_of(field->name), '`');
        buffer_printf(sql, " %s AS (%s)", type_name(command->arena, field->type), mapped_to);
        append_comment(command, sql, field->comment);
        if (text_starts_with(mapped_to, EXTERNAL_PARTITION_COLUMN)) {
            buffer_append_text(keys, keys->length > 0 ? ", " : "");
            buffer_append_quoted(keys, slice_of(field->name), '`');
        }
    }
    buffer_append_text(sql, "\n)");
    command_append_properties(command, sql, &external->properties);
    if (keys->length > 0) {
        buffer_printf(sql, " PARTITION BY (%s)", buffer_text(keys));
    }
    append_comment(command, sql, table->comment);
    return buffer_text(sql);
}

bool command_show_create_external_table(Command *command, const LocalTable *table, Error *error) {
    static const char *const headings[] = {"Table", "Create Table"};
    ExternalTable external = {0};
    if (!external_load(command->arena, table, &external, error)) {
        return false;
    }
    Value row[] = {value_text(table->name), value_text(definition_sql(command, table, &external))};
    return rows_begin_text(command->sink, command->arena, headings, COUNT_OF(headings), error) &&
           command->sink->row(command->sink, row, error);
}
