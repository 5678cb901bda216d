/* Paths as Hadoop spells them: a scheme, perhaps a host, and segments with nothing escaped. */
#include "storage/storage.h"

#include "base/buffer.h"

#include <ctype.h>
#include <string.h>

static size_t scheme_length(const char *path) {
    size_t length = 0;
    while (isalnum((unsigned char)path[length]) || (path[length] && strchr("+-.", path[length]))) {
        length++;
    }
    return path[length] == ':' ? length : 0;
}

/* As Hadoop does, this takes `..` by its spelling, without looking at links. */
static void append_segments(Buffer *result, const char *path) {
    size_t root = result->length;
    Slice rest = slice_of(path);
    Slice segment;
    while (slice_split(&rest, '/', &segment)) {
        if (slice_is(segment, "..")) {
            const char *last = memrchr(result->data + root, '/', result->length - root);
            result->length = last ? (size_t)(last - result->data) : root;
        } else if (segment.length > 0 && !slice_is(segment, ".")) {
            buffer_append_byte(result, '/');
            buffer_append_slice(result, segment);
        }
    }
    if (result->length == root) {
        buffer_append_byte(result, '/');
    }
}

const char *path_normalise(Arena *arena, const char *path, Error *error) {
    Slice scheme = {path, scheme_length(path)};
    Slice host = {"", 0};
    const char *rest = path;
    if (scheme.length == 0) {
        scheme = slice_of("file");
    } else {
        rest += scheme.length + 1;
        if (text_starts_with(rest, "//")) {
            host = (Slice){rest + 2, strcspn(rest + 2, "/")};
            rest = host.data + host.length;
        }
    }
    if (rest[0] != '/' && host.length == 0) {
        error_set(error, ERROR_BAD_ARGUMENT,
                  "The path '%s' is not absolute; write it as file:/folder/name", path);
        return NULL;
    }
    if (slice_is_word(scheme, "s3a") || slice_is_word(scheme, "s3n")) {
        scheme = slice_of("s3");
    }

    Buffer result = {0};
    for (size_t i = 0; i < scheme.length; i++) {
        buffer_append_byte(&result, (uint8_t)tolower((unsigned char)scheme.data[i]));
    }
    buffer_append_byte(&result, ':');
    if (host.length > 0 && !(slice_is_word(scheme, "file") && slice_is_word(host, "localhost"))) {
        buffer_printf(&result, "//%.*s", SLICE_FORMAT(host));
    }
    append_segments(&result, rest);
    return buffer_finish(&result, arena);
}

const char *path_join(Arena *arena, const char *folder, const char *name) {
    return arena_printf(arena, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_parent(Arena *arena, const char *path) {
    size_t length = (size_t)(path_name(path) - path);
    bool is_root = length <= scheme_length(path) + 2 && (length < 2 || path[length - 2] == ':');
    return arena_slice_text(arena, (Slice){path, is_root ? length : length - 1});
}

Slice path_authority(const char *path) {
    const char *rest = path + scheme_length(path) + 1;
    return text_starts_with(rest, "//") ? (Slice){rest + 2, strcspn(rest + 2, "/")}
                                        : (Slice){rest, 0};
}

const char *path_inside(const char *path) {
    Slice authority = path_authority(path);
    return authority.data + authority.length;
}

bool path_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return text_starts_with(path, folder) &&
           (path[length] == '\0' || path[length] == '/' || folder[length - 1] == '/');
}

bool path_is_local(const char *path) {
    return text_starts_with(path, "file:");
}
