#include "base/random.h"

#include <stdlib.h>

void random_bytes(void *bytes, size_t size) {
    arc4random_buf(bytes, size);
}

int64_t random_id(void) {
    uint64_t bits = 0;
    random_bytes(&bits, sizeof bits);
    return (int64_t)(bits % INT64_MAX) + 1;
}
