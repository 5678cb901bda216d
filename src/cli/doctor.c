/* tarn doctor: has the server check each hop to a catalog's data, then tries to read each table. */
#include "cli/shell/link.h"

#include <stdio.h>
#include <string.h>

enum {
    COLUMN_HOP,
    COLUMN_TARGET,
    COLUMN_RESULT,
    COLUMN_DETAIL,
};

typedef struct Doctor {
    Arena *arena;
    MYSQL *connection;
    const char *catalog;  /* these two are quoted */
    const char *database; /* NULL for all */
    const char *first_failure;
    bool reaches_metastore;
    size_t tables;
    size_t unreadable;
} Doctor;

static bool check_hops(Doctor *doctor, Error *error) {
    const char *sql = doctor->database
                          ? arena_printf(doctor->arena, "SHOW DATABASE STATUS %s.%s",
                                         doctor->catalog, doctor->database)
                          : arena_printf(doctor->arena, "SHOW CATALOG STATUS %s", doctor->catalog);
    TextRows hops = {0};
    if (!link_query(doctor->connection, doctor->arena, sql, &hops, error)) {
        return false;
    }
    for (size_t i = 0; i < hops.count; i++) {
        const char **hop = hops.items[i];
        printf("  %-10s  %-11s  %s: %s\n", hop[COLUMN_RESULT], hop[COLUMN_HOP], hop[COLUMN_TARGET],
               hop[COLUMN_DETAIL]);
        bool failed = strcmp(hop[COLUMN_RESULT], "FAILED") == 0;
        if (failed && !doctor->first_failure) {
            doctor->first_failure = hop[COLUMN_HOP];
        }
        doctor->reaches_metastore |= !failed && strcmp(hop[COLUMN_HOP], "metastore") == 0;
    }
    if (doctor->first_failure) {
        printf("\nFirst failing hop: %s\n", doctor->first_failure);
    }
    return true;
}

/* Fails only if the server is gone. */
static bool note_outcome(Doctor *doctor, bool readable, const char *database, const char *table) {
    doctor->tables++;
    doctor->unreadable += !readable;
    if (readable) {
        printf("  readable    %s.%s\n", database, table);
    } else {
        printf("  UNREADABLE  %s.%s: %s (error %u)\n", database, table,
               mysql_error(doctor->connection), mysql_errno(doctor->connection));
    }
    fflush(stdout);
    return !link_is_lost(doctor->connection);
}

static bool check_tables(Doctor *doctor, Arena *arena, const char *database, Error *error) {
    const char *name =
        arena_printf(arena, "%s.%s", doctor->catalog, link_quote_name(arena, database));
    TextRows tables = {0};
    if (!link_query(doctor->connection, arena, arena_printf(arena, "SHOW TABLES FROM %s", name),
                    &tables, error)) {
        return note_outcome(doctor, false, database, "*");
    }
    for (size_t i = 0; i < tables.count; i++) {
        const char *table = tables.items[i][0];
        const char *sql =
            arena_printf(arena, "SELECT * FROM %s.%s LIMIT 1", name, link_quote_name(arena, table));
        bool readable = link_query(doctor->connection, arena, sql, &(TextRows){0}, error);
        if (!note_outcome(doctor, readable, database, table)) {
            return false;
        }
    }
    return true;
}

static bool check_databases(Doctor *doctor, const char *only, Error *error) {
    puts("\nTables");
    if (only) {
        return check_tables(doctor, doctor->arena, only, error);
    }
    TextRows databases = {0};
    bool ok = link_query(doctor->connection, doctor->arena,
                         arena_printf(doctor->arena, "SHOW DATABASES FROM %s", doctor->catalog),
                         &databases, error);
    Arena *arena = arena_create_child(doctor->arena);
    for (size_t i = 0; ok && i < databases.count; i++, arena_reset(arena)) {
        const char *database = databases.items[i][0];
        ok = name_equals(database, "information_schema") ||
             check_tables(doctor, arena, database, error);
    }
    return ok;
}

bool cli_doctor(Arena *arena, int argc, char **argv, Error *error) {
    LinkOptions options;
    if (!link_read_options(arena, argc, argv, &options, error)) {
        return false;
    }
    if (options.arguments.count != 1 || options.script || options.format || options.database) {
        return fail(error, ERROR_WRONG_USAGE,
                    "doctor takes one CATALOG or CATALOG.DATABASE, and no -D, -e or --format");
    }
    const char *subject = options.arguments.items[0];
    const char *dot = strchr(subject, '.');
    const char *database = dot ? dot + 1 : NULL;
    Link *link = link_open(arena, &options, error);
    if (!link) {
        return false;
    }
    Doctor doctor = {
        .arena = arena,
        .connection = link->main,
        .catalog = link_quote_name(
            arena, arena_slice_text(arena, (Slice){subject, strcspn(subject, ".")})),
        .database = database ? link_quote_name(arena, database) : NULL,
    };
    printf("Hops to %s\n", subject);
    fflush(stdout);
    if (!check_hops(&doctor, error) ||
        (doctor.reaches_metastore && !check_databases(&doctor, database, error))) {
        return false;
    }
    if (doctor.reaches_metastore) {
        printf("\n%zu of %zu tables are readable\n", doctor.tables - doctor.unreadable,
               doctor.tables);
    }
    fflush(stdout);
    if (doctor.first_failure) {
        return fail(error, ERROR_IO, "%s: the first failing hop is %s", subject,
                    doctor.first_failure);
    }
    return doctor.unreadable == 0 ||
           fail(error, ERROR_IO, "%s: not every table is readable", subject);
}
