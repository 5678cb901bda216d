/* Statements that look after tables: ANALYZE, OPTIMIZE, PUBLISH and LOCK. */
#include "sql/parser.h"

static void read_statistics_choice(Parser *parser, MaintainStatement *maintain) {
    REFUSE_ANY(parser, "UPDATE HISTOGRAM", "DROP HISTOGRAM", "CACHE METADATA");
    maintain->compute_statistics = take(parser, "COMPUTE STATISTICS");
    if (!maintain->compute_statistics) {
        return;
    }
    maintain->no_scan = take(parser, "NOSCAN");
    maintain->for_columns =
        !maintain->no_scan && TAKE_ANY(parser, "FOR ALL COLUMNS", "FOR COLUMNS");
    for (bool more = maintain->for_columns && next_is_name(parser); more;
         more = take(parser, ",")) {
        vector_push(parser->arena, &maintain->columns, read_name(parser, "a column name"));
    }
}

void read_maintenance(Parser *parser, Node *node) {
    MaintainStatement *maintain = arena_new(parser->arena, MaintainStatement);
    node->maintain = maintain;
    TAKE_ANY(parser, "NO_WRITE_TO_BINLOG", "LOCAL");
    if (!take(parser, "TABLES")) {
        expect(parser, "TABLE");
    }
    do {
        vector_push(parser->arena, &maintain->names, read_table_name(parser));
    } while (take(parser, ","));
    if (maintain->names.count == 1 && take(parser, "PARTITION")) {
        maintain->partition = read_partition_keys(parser, false);
    }
    if (node->kind == NODE_ANALYZE_TABLE) {
        read_statistics_choice(parser, maintain);
    }
}

static uint32_t read_period(Parser *parser) {
    static const uint64_t SECONDS[] = {
        [UNIT_SECOND] = 1, [UNIT_MINUTE] = 60, [UNIT_HOUR] = 3600, [UNIT_DAY] = 86400};
    uint64_t count = read_count(parser, "a number of seconds");
    TimeUnit unit = take(parser, "SECONDS") ? UNIT_SECOND : read_time_unit(parser);
    uint64_t seconds = unit < COUNT_OF(SECONDS) && count <= INT32_MAX ? count * SECONDS[unit] : 0;
    if (seconds == 0 || seconds > INT32_MAX) {
        parser_fail(parser, ERROR_BAD_ARGUMENT,
                    "EVERY takes from 1 to %d seconds, as SECOND, MINUTE, HOUR or DAY", INT32_MAX);
    }
    return (uint32_t)seconds;
}

void read_publish(Parser *parser, Node *node) {
    PublishStatement *publish = arena_new(parser->arena, PublishStatement);
    node->publish = publish;
    publish->table = read_table_name(parser);
    if (node->kind == NODE_PUBLISH_TABLE) {
        publish->name = take(parser, "AS") ? read_name(parser, "a table name") : NULL;
        publish->location = take(parser, "LOCATION") ? read_text(parser, "a path in quotes") : NULL;
        publish->every_seconds = take(parser, "EVERY") ? read_period(parser) : 0;
    }
}

void read_locks(Parser *parser, Node *node) {
    LockStatement *lock = arena_new(parser->arena, LockStatement);
    node->lock = lock;
    for (bool more = node->kind == NODE_LOCK_TABLES; more; more = take(parser, ",")) {
        TableName name = read_table_name(parser);
        REFUSE_ANY(parser, "SHARED", "EXCLUSIVE", "PARTITION");
        if (!next_is(parser, "READ") && !next_is(parser, "WRITE") &&
            !next_is(parser, "LOW_PRIORITY")) {
            read_alias(parser);
        }
        bool only_reads = TAKE_ANY(parser, "READ LOCAL", "READ") != NULL;
        if (!only_reads && !TAKE_ANY(parser, "WRITE", "LOW_PRIORITY WRITE")) {
            parser_expected(parser, "READ or WRITE");
        }
        vector_push(parser->arena, only_reads ? &lock->read : &lock->written, name);
    }
}
