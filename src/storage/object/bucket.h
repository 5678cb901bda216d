/* Signed requests to one bucket of S3, or of OSS in its S3 mode. Any thread may use a Bucket.
 * Private to storage/object/. */
#pragma once

#include "base/xml.h"
#include "net/http.h"
#include "storage/backend.h"

typedef struct Bucket {
    Backend base;
    HttpClient *client;
    const char *name;
    bool is_oss;
    const char *origin; /* "https://name.host", or without the name if `prefix` has it */
    const char *host;   /* the origin without its scheme */
    const char *prefix; /* what comes before "/key" in a request's path */
    const char *region;
    const char *access_id; /* NULL if anonymous */
    const char *access_key;
    const char *token; /* or NULL */
} Bucket;

/* Everything but `base` and `client`. */
MUST_USE bool bucket_configure(Arena *arena, const BackendSetup *setup, Bucket *bucket,
                               Error *error);

/* One request. The caller sets the fields up to `is_cleaning_up`. */
typedef struct ObjectCall {
    const Bucket *bucket;
    Arena *arena;
    const Cancel *cancel;
    const char *verb; /* for messages: "Cannot <verb> '<path>'" */
    const char *path;
    const char *method;
    const char *key;    /* NULL for the path's own; empty for the bucket */
    Properties query;   /* nothing escaped */
    Properties headers; /* names in lower case */
    Slice body;
    bool is_slow;        /* the store may work for minutes before it answers */
    bool is_cleaning_up; /* one short try is enough */
    HttpResponse response;
} ObjectCall;

/* A view of "a/b" in "s3://bucket/a/b". */
const char *object_key(const char *path);

/* Succeeds with an answer of any status. */
MUST_USE bool object_ask(ObjectCall *call, Error *error);
/* Succeeds only with a status of 2xx. */
MUST_USE bool object_send(ObjectCall *call, Error *error);
/* The same, and the answer must be an XML element of that name. */
const XmlElement *object_send_for(ObjectCall *call, const char *element, Error *error);
HttpStream *object_open(ObjectCall *call, Error *error);

/* These three set the error and return false: for an answer that refuses, for the error of an HTTP
 * call that got none, and for an answer that makes no sense. */
bool object_fail_refused(const ObjectCall *call, Error *error);
bool object_fail_unanswered(const ObjectCall *call, Error *error);
bool object_fail_garbled(const ObjectCall *call, const char *what, Error *error);

/* Adds the headers of AWS's Signature Version 4, and returns the URL. */
const char *object_sign(const ObjectCall *call, Properties *headers);
