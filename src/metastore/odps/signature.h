/* How a request to MaxCompute proves who sent it. */
#pragma once

#include "base/properties.h"

/* Adds Date and the headers of the catalog's ACCESSTYPE. `resource` is the path below the endpoint
 * and the sorted query, neither escaped. `headers` has at most one x-odps- header, in lower case.
 * With a `region` the signature is V4, else V2. */
void odps_sign(Arena *arena, const Properties *catalog, const char *region, const char *method,
               const char *resource, Properties *headers);
