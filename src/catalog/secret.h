/* Secrets at rest: AES-256-GCM, under a key in a file that only the server's user can read. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define SECRET_KEY_FILE "secret.key"
/* How a secret is shown. */
#define SECRET_MASK "********"

/* Returns hexadecimal text. Makes the key file if there is none. */
const char *secret_seal(Arena *arena, const char *data_folder, const char *secret, Error *error);
const char *secret_unseal(Arena *arena, const char *data_folder, const char *sealed, Error *error);
