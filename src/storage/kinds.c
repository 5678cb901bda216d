/* The remote kinds of storage. */
#include "storage/backend.h"
#include "storage/hdfs/hdfs.h"
#include "storage/object/object.h"

#include <string.h>

static const BackendKind *const kinds[] = {
    &hdfs_kind,
    &s3_kind,
    &oss_kind,
    NULL,
};

const BackendKind *backend_kind(const char *path, Error *error) {
    Slice scheme = {path, strcspn(path, ":")};
    for (size_t i = 0; kinds[i]; i++) {
        if (slice_is(scheme, kinds[i]->scheme)) {
            return kinds[i];
        }
    }
    error_set(error, ERROR_NOT_SUPPORTED,
              "Cannot reach '%s': Tarn does not support %.*s storage, only file, hdfs, s3 and oss",
              path, SLICE_FORMAT(scheme));
    return NULL;
}
