/* The back end for s3: and oss: paths. A folder is a prefix that some key has; an empty one is kept
 * by a key that ends in a slash, as Hadoop's connectors do. */
#pragma once

#include "storage/backend.h"

extern const BackendKind s3_kind;
extern const BackendKind oss_kind;
