/* Unpredictable bytes, for identifiers, salts and keys. */
#pragma once

#include "base/common.h"

void random_bytes(void *bytes, size_t size);
/* Between 1 and INT64_MAX. */
int64_t random_id(void);
