/* Kerberos logins from keytabs. Each identity has its own configuration file and keeps its tickets
 * in memory; no environment variable or ticket file plays a part. It logs in when a ticket is first
 * needed, and again when that has nearly expired. Any thread may use one. */
#pragma once

#include "base/cancel.h"
#include "base/properties.h"

#include <gssapi/gssapi.h>

typedef struct KerberosIdentity KerberosIdentity;

/* That the keys PRINCIPAL, KEYTAB and KRB5CONF come all together or not at all, and name absolute
 * paths. With `wanted` they must come. Fails with ERROR_BAD_ARGUMENT. */
MUST_USE bool kerberos_check_keys(const Properties *keys, bool wanted, Error *error);
/* From those keys, or NULL without them. Reads no file yet. The arena releases it. */
KerberosIdentity *kerberos_identity(Arena *arena, const Properties *keys);
const char *kerberos_principal(const KerberosIdentity *identity);
/* The name that Hadoop's services know a client by: the principal's first part, or without an
 * identity $HADOOP_USER_NAME, else the name of the process's user. */
const char *kerberos_user_name(Arena *arena, const KerberosIdentity *identity);

/* A pattern such as "hive/_HOST@REALM" with the host, in lower case, for _HOST. */
const char *kerberos_service_name(Arena *arena, const char *pattern, const char *host);

typedef struct KerberosRequest {
    KerberosIdentity *identity;
    const char *service; /* a principal; without a realm, that of its host, else the identity's */
    int64_t timeout_micros;
    const Cancel *cancel; /* or NULL */
} KerberosRequest;

/* These two fail with ERROR_KERBEROS, or as the Cancel does. The first takes no service. */
MUST_USE bool kerberos_log_in(const KerberosRequest *request, Error *error);

/* A security context under way. kerberos_opening_release takes one that is zeroed, too. */
typedef struct KerberosOpening {
    gss_ctx_id_t context;
    gss_name_t service;
    gss_buffer_desc token; /* the first to send */
} KerberosOpening;

MUST_USE bool kerberos_open(const KerberosRequest *request, KerberosOpening *opening, Error *error);
/* Takes the service's answer to the first token, which proves who the service is. */
MUST_USE bool kerberos_finish(KerberosOpening *opening, Slice answer, Error *error);
void kerberos_opening_release(KerberosOpening *opening);

/* For when a service has refused a ticket: its key may have changed since. */
void kerberos_forget_tickets(KerberosIdentity *identity);

/* Sets the error to GSSAPI's words for a status, and returns false. */
bool kerberos_fail_status(Error *error, ErrorCode code, OM_uint32 major, OM_uint32 minor);
