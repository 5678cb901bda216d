#include "server/tls.h"

#include <openssl/err.h>

static void free_context(void *context) {
    SSL_CTX_free(context);
}

static SSL_CTX *fail_to_load(const char *flag, const char *path, Error *error) {
    char reason[256];
    ERR_error_string_n(ERR_get_error(), reason, sizeof reason);
    ERR_clear_error();
    error_set(error, ERROR_BAD_ARGUMENT, "Cannot use %s %s: %s", flag, path, reason);
    return NULL;
}

SSL_CTX *tls_load(Arena *arena, const char *certificate, const char *key, Error *error) {
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    arena_defer(arena, free_context, context);
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
        SSL_CTX_use_certificate_chain_file(context, certificate) != 1) {
        return fail_to_load("--tls-cert", certificate, error);
    }
    /* An empty passphrase, or OpenSSL would ask for one at the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if (SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1) {
        return fail_to_load("--tls-key", key, error);
    }
    return context;
}
