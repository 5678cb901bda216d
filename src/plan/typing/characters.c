#include "plan/typing/characters.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>
#include <unicode/utf8.h>

size_t character_count(Value string) {
    return string.kind == VALUE_BYTES ? string.bytes.length : utf8_character_count(string.bytes);
}

size_t character_skip(Value string, size_t from, uint64_t count) {
    size_t length = string.bytes.length;
    if (string.kind == VALUE_BYTES) {
        return count < length - from ? from + count : length;
    }
    for (; count > 0 && from < length; count--) {
        do {
            from++;
        } while (from < length && U8_IS_TRAIL(string.bytes.data[from]));
    }
    return from;
}

Value string_part(Value string, size_t from, size_t to) {
    string.bytes = from < to ? (Slice){string.bytes.data + from, to - from} : slice_of("");
    return string;
}

size_t string_find(Slice string, Slice needle, size_t from) {
    if (needle.length == 0 || from >= string.length) {
        return needle.length == 0 && from <= string.length ? from : SIZE_MAX;
    }
    const char *found =
        memmem(string.data + from, string.length - from, needle.data, needle.length);
    return found ? (size_t)(found - string.data) : SIZE_MAX;
}

int32_t character_take(Slice *text) {
    const uint8_t *bytes = (const uint8_t *)text->data;
    size_t length = 0;
    UChar32 character = 0;
    U8_NEXT_UNSAFE(bytes, length, character);
    *text = (Slice){text->data + length, text->length - length};
    return character;
}

void character_append(Buffer *buffer, int32_t character) {
    uint8_t *room = (uint8_t *)buffer_reserve(buffer, U8_MAX_LENGTH);
    size_t written = 0;
    U8_APPEND_UNSAFE(room, written, (uint32_t)character);
    buffer->length += written;
}

void append_mapped(Buffer *buffer, Slice text, int32_t (*image)(int32_t character)) {
    while (text.length > 0) {
        character_append(buffer, image(character_take(&text)));
    }
}

/* The base letter, if the character is one with accents. */
static UChar32 without_accents(UChar32 character) {
    UErrorCode status = U_ZERO_ERROR;
    UChar parts[8];
    int32_t length = unorm2_getDecomposition(unorm2_getNFDInstance(&status), character, parts,
                                             COUNT_OF(parts), &status);
    bool accented = U_SUCCESS(status) && length >= 2 && u_charType(parts[1]) == U_NON_SPACING_MARK;
    return accented ? parts[0] : character;
}

int32_t character_fold(int32_t character) {
    if (character < 0x80) {
        return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
    }
    return u_foldCase(without_accents(character), U_FOLD_CASE_DEFAULT);
}

bool append_unhexed(Buffer *buffer, Slice digits) {
    int byte = 0;
    for (size_t i = 0; i < digits.length; i++) {
        int digit = OPENSSL_hexchar2int((unsigned char)digits.data[i]);
        if (digit < 0) {
            return false;
        }
        byte = byte % 16 * 16 + digit;
        /* With an odd count of digits, the first stands alone. */
        if ((digits.length - i) % 2 == 1) {
            buffer_append_byte(buffer, (uint8_t)byte);
        }
    }
    return true;
}

void append_base64(Buffer *buffer, Slice bytes) {
    unsigned char *room = (unsigned char *)buffer_reserve(buffer, bytes.length / 3 * 4 + 5);
    buffer->length +=
        (size_t)EVP_EncodeBlock(room, (const unsigned char *)bytes.data, (int)bytes.length);
}
