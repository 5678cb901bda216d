/* What a bucket holds: one object's size and version, and listings page by page. */
#include "base/calendar.h"
#include "storage/object/methods.h"

#include <string.h>
#include <time.h>

static int64_t parse_time(const char *text, const char *format) {
    struct tm fields = {0};
    return text && strptime(text, format, &fields) ? timegm(&fields) * MICROS_PER_SECOND : 0;
}

static bool parse_size(const char *text, uint64_t *size) {
    int64_t number = -1;
    bool ok = text && slice_to_integer(slice_of(text), &number) && number >= 0;
    *size = (uint64_t)number;
    return ok;
}

/* Some stores quote an ETag in headers but not in listings. */
static const char *bare_tag(Arena *arena, const char *tag) {
    if (!tag || !*tag) {
        return NULL;
    }
    tag += tag[0] == '"';
    return arena_slice_text(arena, (Slice){tag, strcspn(tag, "\"")});
}

const char *object_version(const ObjectCall *call) {
    const Properties *headers = &call->response.headers;
    const char *tag = bare_tag(call->arena, properties_get(headers, "etag"));
    return tag ? tag : properties_get(headers, "last-modified");
}

bool object_head(ObjectCall *call, StorageEntry *entry, Error *error) {
    call->method = "HEAD";
    if (!object_ask(call, error)) {
        return false;
    }
    const HttpResponse *response = &call->response;
    if (response->status == 404) {
        return true;
    }
    if (response->status != 200) {
        /* The answer to a HEAD has no body, and so gives no reason. */
        ObjectCall again = *call;
        again.method = "GET";
        properties_set(call->arena, &again.headers, "range", "bytes=0-0");
        bool has_reason = response->status < 500 && response->status != 429;
        return (!has_reason || object_open(&again, error)) && object_fail_refused(call, error);
    }
    entry->kind = ENTRY_FILE;
    entry->version = object_version(call);
    entry->modified =
        parse_time(properties_get(&response->headers, "last-modified"), "%a, %d %b %Y %T");
    return (parse_size(properties_get(&response->headers, "content-length"), &entry->size) &&
            entry->version) ||
           object_fail_garbled(call, "gives no size or no ETag", error);
}

/* NULL unless it has the prefix that was asked for. */
static const char *read_key(const ObjectCall *call, Arena *arena, const XmlElement *page,
                            const XmlElement *item, const char *name) {
    const char *key = xml_child_text(arena, item, name);
    if (key && xml_child(page, "EncodingType")) {
        key = http_unescape(arena, key);
    }
    return key && text_starts_with(key, properties_get(&call->query, "prefix")) ? key : NULL;
}

static bool read_page(const ObjectCall *call, Arena *arena, const XmlElement *page,
                      ObjectListing *listing, Error *error) {
    XmlElements objects = xml_children(call->arena, page, "Contents");
    for (size_t i = 0; i < objects.count; i++) {
        const XmlElement *item = objects.items[i];
        StorageEntry entry = {
            .path = read_key(call, arena, page, item, "Key"),
            .kind = ENTRY_FILE,
            .modified =
                parse_time(xml_child_text(call->arena, item, "LastModified"), "%Y-%m-%dT%T"),
            .version = bare_tag(arena, xml_child_text(call->arena, item, "ETag")),
        };
        if (!entry.path || !parse_size(xml_child_text(call->arena, item, "Size"), &entry.size)) {
            return object_fail_garbled(call, "lists an object wrongly", error);
        }
        vector_push(arena, &listing->objects, entry);
    }
    XmlElements folders = xml_children(call->arena, page, "CommonPrefixes");
    for (size_t i = 0; i < folders.count; i++) {
        const char *prefix = read_key(call, arena, page, folders.items[i], "Prefix");
        if (!prefix) {
            return object_fail_garbled(call, "lists a folder wrongly", error);
        }
        vector_push(arena, &listing->folders, prefix);
    }
    return true;
}

static const char *prefix_of(Arena *arena, const char *folder) {
    const char *key = object_key(folder);
    return *key ? arena_printf(arena, "%s/", key) : "";
}

/* `*token` names the page, and then the next: NULL for the first, and after the last. */
static bool list_page(const ObjectCall *about, Arena *scratch, const char **token,
                      ObjectListing *listing, Error *error) {
    ObjectCall call = {.bucket = about->bucket,
                       .arena = scratch,
                       .cancel = about->cancel,
                       .verb = about->verb,
                       .path = about->path,
                       .method = "GET",
                       .key = ""};
    properties_set(scratch, &call.query, "list-type", "2");
    properties_set(scratch, &call.query, "encoding-type", "url");
    properties_set(scratch, &call.query, "prefix", prefix_of(scratch, about->path));
    properties_set(scratch, &call.query, "max-keys", listing->is_probe ? "1" : "1000");
    if (!listing->is_deep) {
        properties_set(scratch, &call.query, "delimiter", "/");
    }
    if (*token) {
        properties_set(scratch, &call.query, "continuation-token", *token);
    }
    const XmlElement *page = object_send_for(&call, "ListBucketResult", error);
    if (!page || !read_page(&call, about->arena, page, listing, error)) {
        return false;
    }
    const char *is_truncated = xml_child_text(scratch, page, "IsTruncated");
    if (is_truncated && name_equals(is_truncated, "false")) {
        *token = NULL;
        return true;
    }
    const char *next = xml_child_text(about->arena, page, "NextContinuationToken");
    bool advances = next && *next && (!*token || strcmp(next, *token) != 0);
    *token = next;
    return advances ||
           object_fail_garbled(&call, "is a listing that neither ends nor goes on", error);
}

static bool is_empty(const ObjectListing *listing) {
    return listing->objects.count + listing->folders.count == 0;
}

bool object_list_keys(const ObjectCall *about, ObjectListing *listing, Error *error) {
    const char *token = NULL;
    bool ok = true;
    do {
        Arena *scratch = arena_create();
        ok = list_page(about, scratch, &token, listing, error);
        arena_destroy(scratch);
    } while (ok && token && (!listing->is_probe || is_empty(listing)));
    return ok;
}

bool object_stat(const Backend *backend, const Cancel *cancel, Arena *arena, StorageEntry *entry,
                 Error *error) {
    ObjectCall call = {.bucket = (const Bucket *)backend,
                       .arena = arena_create_child(arena),
                       .cancel = cancel,
                       .verb = "read",
                       .path = entry->path};
    bool is_root = !*object_key(entry->path);
    ObjectListing listing = {.is_probe = true};
    bool ok = (is_root || object_head(&call, entry, error)) &&
              (entry->kind == ENTRY_FILE || object_list_keys(&call, &listing, error));
    if (ok && (is_root || !is_empty(&listing))) {
        entry->kind = ENTRY_FOLDER;
    }
    entry->version = arena_text(arena, entry->version);
    arena_reset(call.arena);
    return ok;
}

/* A path is normalised, so none leads to such a key; skipping it might drop rows. */
static bool add_entry(const ObjectCall *call, Slice name, StorageEntry entry,
                      StorageEntries *entries, Error *error) {
    if (name.length == 0 || slice_is(name, ".") || slice_is(name, "..")) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "Cannot list '%s': the key '%s' has an empty or dotted segment; rename it",
                    call->path, entry.path);
    }
    entry.path = path_join(call->arena, call->path, arena_slice_text(call->arena, name));
    vector_push(call->arena, entries, entry);
    return true;
}

bool object_list(const Backend *backend, const Cancel *cancel, Arena *arena, const char *folder,
                 StorageEntries *entries, bool *found, Error *error) {
    ObjectCall call = {.bucket = (const Bucket *)backend,
                       .arena = arena,
                       .cancel = cancel,
                       .verb = "list",
                       .path = folder};
    ObjectListing listing = {0};
    bool ok = object_list_keys(&call, &listing, error);
    size_t skipped = strlen(prefix_of(arena, folder));
    *found = skipped == 0 || !is_empty(&listing);
    for (size_t i = 0; ok && i < listing.objects.count; i++) {
        StorageEntry object = listing.objects.items[i];
        Slice name = slice_of(object.path + skipped);
        bool is_marker = name.length == 0 || text_ends_with(name.data, "/");
        ok = is_marker || add_entry(&call, name, object, entries, error);
    }
    for (size_t i = 0; ok && i < listing.folders.count; i++) {
        const char *name = listing.folders.items[i] + skipped;
        StorageEntry entry = {.path = listing.folders.items[i], .kind = ENTRY_FOLDER};
        ok = !*name || add_entry(&call, (Slice){name, strcspn(name, "/")}, entry, entries, error);
    }
    return ok;
}
