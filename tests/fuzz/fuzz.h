/* libFuzzer targets for Tarn's parsers, in one program. TARN_FUZZ_TARGET names the one to run, and
 * TARN_FUZZ_FOLDER an empty folder for its files. */
#pragma once

#include "catalog/session.h"
#include "format/format.h"

/* True if the input was taken, false if it was refused. The arena ends with the input. */
typedef bool (*FuzzTarget)(Arena *arena, Slice input, Error *error);

bool fuzz_mysql_packets(Arena *arena, Slice input, Error *error);
bool fuzz_mysql_dialect(Arena *arena, Slice input, Error *error);
bool fuzz_hiveql(Arena *arena, Slice input, Error *error);
bool fuzz_algebra(Arena *arena, Slice input, Error *error);
bool fuzz_thrift(Arena *arena, Slice input, Error *error);
bool fuzz_hdfs(Arena *arena, Slice input, Error *error);
bool fuzz_orc(Arena *arena, Slice input, Error *error);
bool fuzz_avro(Arena *arena, Slice input, Error *error);
bool fuzz_text(Arena *arena, Slice input, Error *error);
bool fuzz_puffin(Arena *arena, Slice input, Error *error);
bool fuzz_iceberg(Arena *arena, Slice input, Error *error);
bool fuzz_tunnel(Arena *arena, Slice input, Error *error);

/* Ends the program, which libFuzzer reports with the input. */
void fuzz_require(bool holds, const char *what);
/* An input of several parts has "<piece>" between them. Each is copied, so that a read past its end
 * is found. */
Slice fuzz_take_piece(Arena *arena, Slice *rest);

/* world.c. One instance serves all inputs. Its database `d` has the table `t`, and the user `guest`
 * may only read that: so no input can make a catalog, name a file or reach a host. */
Instance *fuzz_instance(void);
/* The arena closes it. */
Session *fuzz_session(Arena *arena, const char *user);
/* Runs a statement that must succeed. */
void fuzz_run(Session *session, const char *sql);
FormatContext fuzz_context(Arena *arena);
/* The path of a new file with these bytes, which the arena removes. */
const char *fuzz_file(Arena *arena, Slice bytes, const char *ending);
/* Columns of many types, nested ones too. seeds.py has the same. */
Fields fuzz_columns(Arena *arena);
/* Reads every value of a batch, and checks what a format promises of them. */
void fuzz_inspect(duckdb_data_chunk batch, const Fields *columns, size_t count);
