#include "format/text/charset.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

struct Charset {
    iconv_t state;
};

static void close_charset(void *charset) {
    iconv_close(((Charset *)charset)->state);
}

static bool keeps_ascii(Charset *charset) {
    char ascii[128];
    for (size_t i = 0; i < sizeof ascii; i++) {
        ascii[i] = (char)i;
    }
    Buffer decoded = {0};
    charset_decode(charset, (Slice){ascii, sizeof ascii}, &decoded);
    bool kept = slice_equals(buffer_slice(&decoded), (Slice){ascii, sizeof ascii});
    buffer_release(&decoded);
    return kept;
}

Charset *charset_open(Arena *arena, const char *name, Error *error) {
    Charset *charset = arena_new(arena, Charset);
    /* To iconv an empty name is the locale's, and a slash begins options. */
    if (name[0] && !strchr(name, '/')) {
        charset->state = iconv_open("UTF-8", name);
    }
    if (charset->state && (intptr_t)charset->state != -1) {
        arena_defer(arena, close_charset, charset);
        if (keeps_ascii(charset)) {
            return charset;
        }
    }
    error_set(error, ERROR_NOT_SUPPORTED,
              "serialization.encoding '%s' is not supported: it must name a superset of ASCII, "
              "such as UTF-8, GBK, windows-1252 or windows-31j",
              name);
    return NULL;
}

/* With no input, gives out any letter that was held back for an accent. Returns errno or 0. */
static int convert(Charset *charset, char **input, size_t *left, Buffer *output) {
    size_t room = 2 * *left + 16;
    char *next = buffer_reserve(output, room);
    int failure = iconv(charset->state, input, left, &next, &room) == (size_t)-1 ? errno : 0;
    output->length = (size_t)(next - output->data);
    return failure;
}

void charset_decode(Charset *charset, Slice input, Buffer *output) {
    char *next = (char *)input.data;
    size_t left = input.length;
    while (left > 0) {
        int failure = convert(charset, &next, &left, output);
        if (failure != 0 && failure != E2BIG) {
            buffer_append_text(output, "\xEF\xBF\xBD");
            next += left > 0;
            left -= left > 0;
        }
    }
    convert(charset, NULL, &left, output);
}

bool charset_encode(const char *name, Slice text, Buffer *output, Error *error) {
    Charset charset = {iconv_open(name, "UTF-8")};
    if ((intptr_t)charset.state == -1) {
        return fail(error, ERROR_NOT_SUPPORTED, "Tarn does not support writing text as %s", name);
    }
    char *next = (char *)text.data;
    size_t left = text.length;
    int failure = E2BIG;
    while (left > 0 && failure == E2BIG) {
        failure = convert(&charset, &next, &left, output);
    }
    iconv_close(charset.state);
    Slice rest = {next, utf8_valid_length((Slice){next, MINIMUM(left, 12)})};
    return left == 0 || fail(error, ERROR_INVALID_CHARACTERS,
                             "The character set %s lacks the first character of '%.*s'", name,
                             SLICE_FORMAT(rest));
}
