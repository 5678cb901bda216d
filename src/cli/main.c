/* Picks the command, and reports its failure. */
#include "cli/cli.h"
#include "cli/restore.h"

#include <stdio.h>
#include <string.h>

static const char usage[] =
    "Usage: tarn serve --data DIR [options]   Serve MySQL clients\n"
    "       tarn sql [options]                A shell; or run a script from -e or standard input\n"
    "       tarn doctor CATALOG[.DB] [options]  Check each hop to a catalog, and each table\n"
    "       tarn restore BACKUP --data DIR [--replace-original]\n"
    "                                         Make a data folder from what BACKUP TO wrote\n"
    "       tarn demo [FOLDER]                Join a local table with a sample lake\n"
    "       tarn --help | --version\n"
    "\n"
    "Options of serve:\n"
    "  --data DIR            Where local tables and settings live; created if absent\n"
    "  --port N              Default 2881\n"
    "  --bind ADDRESS        Default 127.0.0.1; any other needs a password for root\n"
    "  --file-root DIR       Allow lake tables with file: paths under DIR; may be repeated\n"
    "  --cache-memory SIZE   For blocks of remote files; default 512MB\n"
    "  --cache-disk SIZE     The same, in the data folder; default 10GB, and 0 for none\n"
    "  --memory-limit SIZE   Such as 512MB or 8GB; default 80% of the machine's memory\n"
    "  --spill-limit SIZE    Disk for queries that outgrow memory; default half of what is free\n"
    "  --conf-dir DIR        Holds core-site.xml, hdfs-site.xml and catalog-site.xml\n"
    "  --tls-cert FILE       With --tls-key FILE: offer TLS, with this PEM certificate\n"
    "  --require-tls         Refuse clients that do not use TLS\n"
    "  --metrics-port N      Serve /metrics and /health over HTTP\n"
    "\n"
    "Options of sql and doctor:\n"
    "  -h HOST -P PORT -u USER -p[PASSWORD]   Default 127.0.0.1, 2881 and root; -p alone asks\n"
    "  --tls, --tls-ca FILE  Use TLS, verified against the system's authorities or this one\n"
    "  --data DIR            Use the folder with no running server; takes --file-root, --conf-dir\n"
    "  -D [CATALOG.]DB       sql only: start there\n"
    "  -e SQL                sql only: run this and leave\n"
    "  --format FORMAT       sql only: table, csv or json\n";

static bool is_given(int argc, char **argv, const char *flag) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], flag) == 0) {
            return true;
        }
    }
    return false;
}

static bool run(Arena *arena, int argc, char **argv, Error *error) {
    /* Before a value, -h names a host. */
    if (is_given(argc, argv, "--help") || strcmp(argv[argc - 1], "-h") == 0) {
        fputs(usage, stdout);
        return true;
    }
    if (is_given(argc, argv, "--version")) {
        printf("tarn %s (DuckDB %s)\n", TARN_VERSION, duckdb_library_version());
        return true;
    }
    if (argc < 2) {
        return fail(error, ERROR_WRONG_USAGE, "Name a command");
    }
    if (strcmp(argv[1], "serve") == 0) {
        return cli_serve(arena, argc - 1, argv + 1, error);
    }
    if (strcmp(argv[1], "sql") == 0) {
        return cli_sql(arena, argc - 1, argv + 1, error);
    }
    if (strcmp(argv[1], "doctor") == 0) {
        return cli_doctor(arena, argc - 1, argv + 1, error);
    }
    if (strcmp(argv[1], "restore") == 0) {
        return cli_restore(arena, argc - 1, argv + 1, error);
    }
    if (strcmp(argv[1], "demo") == 0) {
        return cli_demo(arena, argc - 1, argv + 1, error);
    }
    return fail(error, ERROR_WRONG_USAGE, "Unknown command '%s'", argv[1]);
}

int main(int argc, char **argv) {
    Arena *arena = arena_create();
    Error error = {0};
    bool succeeded = run(arena, argc, argv, &error);
    arena_destroy(arena);
    if (succeeded) {
        return 0;
    }
    fprintf(stderr, "tarn: %s\n", error.message);
    if (error.code != ERROR_WRONG_USAGE) {
        return 1;
    }
    fprintf(stderr, "\n%s", usage);
    return 2;
}
