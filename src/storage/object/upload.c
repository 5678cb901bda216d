/* Making objects: a small one in one request, a large one in parts, each sent while the next is
 * filled. An object appears whole or not at all, and never in place of another. */
#include "base/random.h"
#include "storage/object/methods.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#define MARK_HEADER "x-amz-meta-tarn-upload"

enum {
    FIRST_PART_SIZE = 8 << 20,
    PARTS_OF_ONE_SIZE = 1000, /* then it doubles, since there may be only MOST_PARTS */
    MOST_PARTS = 10000,
    COPIED_PART_SIZE = 32 << 20,
};

typedef struct Upload {
    StorageWriter base;
    ObjectCall about; /* its arena is the upload's own */
    const char *mark; /* tells our object from another's, should an answer be lost */
    const char *id;   /* once it has parts */
    TextList tags;    /* of the parts */
    bool may_exist;
    bool finished;
    size_t part_count;
    Buffer filling;
    /* While `is_sending`, the sender has these, `tags` and the arena. */
    Buffer sending;
    Error failure;
    bool is_sending;
    pthread_t sender;
} Upload;

static ObjectCall call_for(const Upload *upload, Arena *arena, const char *method) {
    ObjectCall call = upload->about;
    call.arena = arena;
    call.method = method;
    if (upload->id && strcmp(method, "HEAD") != 0) {
        properties_set(arena, &call.query, "uploadId", upload->id);
    }
    return call;
}

static void forbid_overwrite(ObjectCall *call) {
    bool is_oss = call->bucket->is_oss;
    properties_set(call->arena, &call->headers, is_oss ? "x-oss-forbid-overwrite" : "if-none-match",
                   is_oss ? "true" : "*");
}

static bool begin_parts(Upload *upload, Error *error) {
    Arena *arena = upload->about.arena;
    ObjectCall call = call_for(upload, arena, "POST");
    properties_set(arena, &call.query, "uploads", "");
    properties_set(arena, &call.headers, MARK_HEADER, upload->mark);
    const XmlElement *answer = object_send_for(&call, "InitiateMultipartUploadResult", error);
    upload->id = xml_child_text(arena, answer, "UploadId");
    return answer && (upload->id || object_fail_garbled(&call, "names no upload", error));
}

static ObjectCall call_for_part(const Upload *upload, Arena *arena) {
    ObjectCall call = call_for(upload, arena, "PUT");
    properties_set(arena, &call.query, "partNumber",
                   arena_printf(arena, "%zu", upload->tags.count + 1));
    return call;
}

static bool keep_tag(Upload *upload, const ObjectCall *call, const char *tag, Error *error) {
    if (!tag || strpbrk(tag, "<&")) {
        return object_fail_garbled(call, "gives no ETag for a part", error);
    }
    vector_push(upload->about.arena, &upload->tags, arena_text(upload->about.arena, tag));
    return true;
}

static void *send_part(void *argument) {
    Upload *upload = argument;
    Arena *arena = arena_create();
    ObjectCall call = call_for_part(upload, arena);
    call.body = buffer_slice(&upload->sending);
    Error error = {0};
    if (!object_send(&call, &error) ||
        !keep_tag(upload, &call, properties_get(&call.response.headers, "etag"), &error)) {
        upload->failure = error;
    }
    buffer_release(&upload->sending);
    arena_destroy(arena);
    return NULL;
}

static bool await_part(Upload *upload, Error *error) {
    if (upload->is_sending) {
        pthread_join(upload->sender, NULL);
        upload->is_sending = false;
    }
    if (upload->failure.code != ERROR_NONE) {
        *error = upload->failure;
    }
    return upload->failure.code == ERROR_NONE;
}

static bool start_part(Upload *upload, Error *error) {
    if (!await_part(upload, error) || (!upload->id && !begin_parts(upload, error))) {
        return false;
    }
    upload->sending = upload->filling;
    upload->filling = (Buffer){0};
    upload->part_count++;
    upload->is_sending = pthread_create(&upload->sender, NULL, send_part, upload) == 0;
    if (!upload->is_sending) {
        send_part(upload);
    }
    return true;
}

typedef enum Maker {
    MAKER_UNKNOWN,
    MAKER_NOBODY,
    MAKER_THIS_UPLOAD,
    MAKER_ANOTHER,
} Maker;

static Maker find_maker(const Upload *upload, Error *error) {
    ObjectCall call = call_for(upload, upload->about.arena, "HEAD");
    StorageEntry entry = {0};
    if (!object_head(&call, &entry, error)) {
        return MAKER_UNKNOWN;
    }
    const char *mark = properties_get(&call.response.headers, MARK_HEADER);
    return entry.kind == ENTRY_MISSING               ? MAKER_NOBODY
           : mark && strcmp(mark, upload->mark) == 0 ? MAKER_THIS_UPLOAD
                                                     : MAKER_ANOTHER;
}

static bool fail_taken(const Upload *upload, Error *error) {
    return fail(error, ERROR_IO, "Cannot create '%s': it exists", upload->about.path);
}

/* A request that was sent again may be refused because it succeeded the first time. */
static bool settle(Upload *upload, const ObjectCall *call, bool accepted, Error *error) {
    int status = call->response.status;
    upload->finished = accepted;
    upload->may_exist = !call->response.unsent;
    if (!accepted && (status == 404 || status == 409 || status == 412)) {
        Maker maker = find_maker(upload, &(Error){0});
        upload->finished = maker == MAKER_THIS_UPLOAD;
        return maker == MAKER_ANOTHER ? fail_taken(upload, error) : upload->finished;
    }
    return accepted;
}

static bool complete_parts(Upload *upload, Error *error) {
    Arena *arena = upload->about.arena;
    Buffer *body = buffer_create(arena);
    buffer_append_text(body, "<CompleteMultipartUpload>");
    for (size_t i = 0; i < upload->tags.count; i++) {
        buffer_printf(body, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>", i + 1,
                      upload->tags.items[i]);
    }
    buffer_append_text(body, "</CompleteMultipartUpload>");
    ObjectCall call = call_for(upload, arena, "POST");
    call.body = buffer_slice(body);
    call.is_slow = true;
    properties_set(arena, &call.headers, "content-type", "application/xml");
    forbid_overwrite(&call);
    bool accepted = object_send_for(&call, "CompleteMultipartUploadResult", error) != NULL;
    return settle(upload, &call, accepted, error);
}

static bool send_whole(Upload *upload, Error *error) {
    ObjectCall call = call_for(upload, upload->about.arena, "PUT");
    call.body = buffer_slice(&upload->filling);
    properties_set(call.arena, &call.headers, MARK_HEADER, upload->mark);
    forbid_overwrite(&call);
    bool accepted = object_send(&call, error);
    buffer_release(&upload->filling);
    return settle(upload, &call, accepted, error);
}

/* If the store cannot be reached, the parts stay until a lifecycle rule of the bucket ends them. */
static void abandon(Upload *upload) {
    Error ignored = {0};
    upload->about.cancel = NULL;
    upload->about.is_cleaning_up = true;
    ObjectCall call = call_for(upload, upload->about.arena, "DELETE");
    if (upload->id && !object_ask(&call, &ignored)) {
        return;
    }
    call.query = (Properties){0};
    bool removed = upload->may_exist && find_maker(upload, &ignored) == MAKER_THIS_UPLOAD &&
                   object_ask(&call, &ignored);
    (void)removed;
}

static void close_upload(void *object) {
    Upload *upload = object;
    await_part(upload, &(Error){0});
    if (!upload->finished) {
        abandon(upload);
    }
    buffer_release(&upload->filling);
}

static Upload *create_upload(ObjectCall about) {
    Upload *upload = arena_new(about.arena, Upload);
    upload->about = about;
    upload->about.arena = arena_create_child(about.arena);
    upload->mark = arena_printf(about.arena, "%" PRIx64, random_id());
    arena_defer(about.arena, close_upload, upload);
    return upload;
}

StorageWriter *object_create(const Backend *backend, const Cancel *cancel, Arena *arena,
                             const char *path, Error *error) {
    if (!*object_key(path)) {
        error_set(error, ERROR_IO, "Cannot create '%s': it is a bucket", path);
        return NULL;
    }
    return &create_upload((ObjectCall){.bucket = (const Bucket *)backend,
                                       .arena = arena,
                                       .cancel = cancel,
                                       .verb = "write",
                                       .path = path})
                ->base;
}

bool object_write(StorageWriter *base, Slice bytes, Error *error) {
    Upload *upload = (Upload *)base;
    while (bytes.length > 0) {
        size_t part_size = (size_t)FIRST_PART_SIZE << (upload->part_count / PARTS_OF_ONE_SIZE);
        if (upload->filling.length == part_size) {
            if (!start_part(upload, error)) {
                return false;
            }
            continue;
        }
        size_t length = MINIMUM(bytes.length, part_size - upload->filling.length);
        buffer_append(&upload->filling, bytes.data, length);
        bytes = (Slice){bytes.data + length, bytes.length - length};
    }
    return true;
}

bool object_finish(StorageWriter *base, Error *error) {
    Upload *upload = (Upload *)base;
    if (upload->finished) {
        return true;
    }
    return upload->id ? start_part(upload, error) && await_part(upload, error) &&
                            complete_parts(upload, error)
                      : send_whole(upload, error);
}

static void name_source(ObjectCall *call, const StorageEntry *source) {
    call->is_slow = true;
    properties_set(call->arena, &call->headers, "x-amz-copy-source",
                   arena_printf(call->arena, "/%s/%s", call->bucket->name,
                                http_escape(call->arena, source->path, "/")));
}

static bool copy_parts(Upload *upload, const StorageEntry *source, Error *error) {
    Arena *arena = upload->about.arena;
    uint64_t part_size = MAXIMUM((uint64_t)COPIED_PART_SIZE, source->size / MOST_PARTS + 1);
    bool ok = begin_parts(upload, error);
    for (uint64_t offset = 0; ok && offset < source->size; offset += part_size) {
        ObjectCall call = call_for_part(upload, arena);
        name_source(&call, source);
        properties_set(arena, &call.headers, "x-amz-copy-source-range",
                       arena_printf(arena, "bytes=%" PRIu64 "-%" PRIu64, offset,
                                    MINIMUM(offset + part_size, source->size) - 1));
        const XmlElement *answer = object_send_for(&call, "CopyPartResult", error);
        ok = answer && keep_tag(upload, &call, xml_child_text(arena, answer, "ETag"), error);
    }
    return ok && complete_parts(upload, error);
}

bool object_copy(const ObjectCall *about, const StorageEntry *source, Error *error) {
    if (source->size > COPIED_PART_SIZE) {
        return copy_parts(create_upload(*about), source, error);
    }
    ObjectCall call = *about;
    call.method = "PUT";
    name_source(&call, source);
    return object_send_for(&call, "CopyObjectResult", error) != NULL;
}
