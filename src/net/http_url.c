/* The parts of a URL, and their escaping. */
#include "net/http.h"

#include <ctype.h>
#include <curl/curl.h>
#include <string.h>

const char *http_escape(Arena *arena, const char *text, const char *kept) {
    Buffer result = {0};
    for (const char *at = text; *at; at++) {
        uint8_t byte = (uint8_t)*at;
        if ((byte < 0x80 && isalnum(byte)) || strchr("-._~", byte) || strchr(kept, byte)) {
            buffer_append_byte(&result, byte);
        } else {
            buffer_printf(&result, "%%%02X", byte);
        }
    }
    return buffer_finish(&result, arena);
}

const char *http_unescape(Arena *arena, const char *text) {
    char *spaced = arena_text(arena, text);
    for (char *plus = strchr(spaced, '+'); plus; plus = strchr(plus, '+')) {
        *plus = ' ';
    }
    char *decoded = curl_easy_unescape(NULL, spaced, 0, NULL);
    const char *result = arena_text(arena, decoded);
    curl_free(decoded);
    return result;
}

static char *part_of(Arena *arena, CURLU *url, CURLUPart part) {
    char *text = NULL;
    char *copy = NULL;
    if (curl_url_get(url, part, &text, CURLU_NO_DEFAULT_PORT) == CURLUE_OK) {
        copy = arena_text(arena, text);
    }
    curl_free(text);
    return copy;
}

static bool read_parts(Arena *arena, CURLU *parsed, HttpUrl *url) {
    const char *port = part_of(arena, parsed, CURLUPART_PORT);
    char *path = part_of(arena, parsed, CURLUPART_PATH);
    url->scheme = part_of(arena, parsed, CURLUPART_SCHEME);
    url->host = part_of(arena, parsed, CURLUPART_HOST);
    if (!url->scheme || !url->host || !path) {
        return false;
    }
    if (text_ends_with(path, "/")) {
        path[strlen(path) - 1] = '\0';
    }
    url->path = path;
    url->authority = port ? arena_printf(arena, "%s:%s", url->host, port) : url->host;
    return strcmp(url->scheme, "http") == 0 || strcmp(url->scheme, "https") == 0;
}

bool http_parse_url(Arena *arena, const char *text, HttpUrl *url) {
    CURLU *parsed = curl_url();
    const char *whole = strstr(text, "://") ? text : arena_printf(arena, "https://%s", text);
    bool ok = parsed && !strpbrk(text, "?#") &&
              curl_url_set(parsed, CURLUPART_URL, whole, CURLU_DISALLOW_USER) == CURLUE_OK &&
              read_parts(arena, parsed, url);
    curl_url_cleanup(parsed);
    return ok;
}
