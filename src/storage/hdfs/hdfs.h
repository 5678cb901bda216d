/* HDFS, spoken natively: Hadoop's RPC to NameNodes, and its data transfer protocol to DataNodes. */
#pragma once

#include "storage/backend.h"

extern const BackendKind hdfs_kind;
