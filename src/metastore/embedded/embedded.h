/* Catalogs of TYPE TARN: a metastore that Tarn runs itself, and that acts as a Hive Metastore does.
 * It picks default locations, makes folders, and deletes the files of managed tables. */
#pragma once

#include "metastore/embedded/driver.h"
#include "storage/storage.h"

typedef struct EmbeddedOptions {
    RecordDriver *driver;
    Storage *storage;
    const char *warehouse;
} EmbeddedOptions;

/* The store lives in the arena, and what the options point to must too. */
Metastore *embedded_open(Arena *arena, const EmbeddedOptions *options);
