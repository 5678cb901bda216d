/* The server's certificate, for clients that ask for TLS. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <openssl/ssl.h>

/* Both files are PEM; the first may hold a chain. The arena frees the result. */
SSL_CTX *tls_load(Arena *arena, const char *certificate, const char *key, Error *error);
