/* What `tarn doctor` asks of storage. */
#pragma once

#include "net/hops.h"
#include "storage/storage.h"

/* Checks the hops to each location, or unmatched host or bucket, that one of the folders lies in:
 * the match, and on as far as a byte of a file, which no cache may supply. */
void storage_diagnose(StorageAccess *access, const TextList *folders, Hops *hops);
