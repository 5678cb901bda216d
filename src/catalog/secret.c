#include "catalog/secret.h"

#include "base/random.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A sealed secret is the nonce, the tag, and then the ciphertext. */
enum {
    KEY_SIZE = 32,
    NONCE_SIZE = 12,
    TAG_SIZE = 16,
    HEADER_SIZE = NONCE_SIZE + TAG_SIZE,
};

/* The file appears whole or not at all, and is durable before anything depends on it. */
static bool make_key(int folder) {
    uint8_t key[KEY_SIZE];
    random_bytes(key, sizeof key);
    int file =
        openat(folder, SECRET_KEY_FILE ".new", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0) {
        return false;
    }
    bool made = write(file, key, sizeof key) == sizeof key && fsync(file) == 0 &&
                renameat(folder, SECRET_KEY_FILE ".new", folder, SECRET_KEY_FILE) == 0 &&
                fsync(folder) == 0;
    close(file);
    return made;
}

static bool read_key(int folder, uint8_t key[KEY_SIZE]) {
    int file = openat(folder, SECRET_KEY_FILE, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    errno = ENODATA;
    bool whole = read(file, key, KEY_SIZE) == KEY_SIZE;
    close(file);
    return whole;
}

static bool load_key(const char *data_folder, bool may_make, uint8_t key[KEY_SIZE], Error *error) {
    static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&making);
    int folder = open(data_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool loaded =
        folder >= 0 && (read_key(folder, key) ||
                        (errno == ENOENT && may_make && make_key(folder) && read_key(folder, key)));
    if (!loaded) {
        error_set(error, ERROR_IO,
                  "Cannot use the key of stored secrets, '%s/" SECRET_KEY_FILE "': %s", data_folder,
                  strerror(errno));
    }
    if (folder >= 0) {
        close(folder);
    }
    pthread_mutex_unlock(&making);
    return loaded;
}

/* In place; `size` counts the header. */
static bool transform(const uint8_t key[KEY_SIZE], bool sealing, uint8_t *bytes, size_t size) {
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    uint8_t *tag = bytes + NONCE_SIZE;
    uint8_t *text = bytes + HEADER_SIZE;
    int length = (int)(size - HEADER_SIZE);
    bool done =
        context && EVP_CipherInit_ex(context, EVP_aes_256_gcm(), NULL, key, bytes, sealing) == 1 &&
        (sealing || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, TAG_SIZE, tag) == 1) &&
        EVP_CipherUpdate(context, text, &length, text, length) == 1 &&
        EVP_CipherFinal_ex(context, text + length, &length) == 1 &&
        (!sealing || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, TAG_SIZE, tag) == 1);
    EVP_CIPHER_CTX_free(context);
    return done;
}

const char *secret_seal(Arena *arena, const char *data_folder, const char *secret, Error *error) {
    uint8_t key[KEY_SIZE];
    if (!load_key(data_folder, true, key, error)) {
        return NULL;
    }
    size_t size = HEADER_SIZE + strlen(secret);
    uint8_t *bytes = arena_array(arena, uint8_t, size);
    random_bytes(bytes, NONCE_SIZE);
    memcpy(bytes + HEADER_SIZE, secret, size - HEADER_SIZE);
    if (!transform(key, true, bytes, size)) {
        error_set(error, ERROR_INTERNAL, "OpenSSL could not encrypt a secret");
        return NULL;
    }
    Buffer text = {0};
    buffer_append_hex(&text, (Slice){(const char *)bytes, size});
    return buffer_finish(&text, arena);
}

const char *secret_unseal(Arena *arena, const char *data_folder, const char *sealed, Error *error) {
    uint8_t key[KEY_SIZE];
    if (!load_key(data_folder, false, key, error)) {
        return NULL;
    }
    size_t size = strlen(sealed) / 2;
    uint8_t *bytes = arena_array(arena, uint8_t, size + 1);
    if (size < HEADER_SIZE || OPENSSL_hexstr2buf_ex(bytes, size, NULL, sealed, '\0') != 1 ||
        !transform(key, false, bytes, size)) {
        error_set(error, ERROR_IO, "'%s/" SECRET_KEY_FILE "' is not the key of the stored secrets",
                  data_folder);
        return NULL;
    }
    return (const char *)bytes + HEADER_SIZE;
}
