/* What `tarn doctor` asks of a catalog of TYPE HMS. */
#pragma once

#include "metastore/metastore.h"
#include "net/hops.h"

/* The hops before the metastore: its names, and the KDC. */
bool hms_check_way(Metastore *store, Hops *hops);
/* Such as "Hive Metastore 3.x". */
const char *hms_describe_version(MetaCall *call, Error *error);
