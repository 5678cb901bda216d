/* GSSAPI reads only the process's krb5.conf. So tickets are fetched here, in a context made from
 * the identity's own file, and GSSAPI is handed a cache with nothing but the service's ticket in
 * it: with that it has no reason, and no means, to ask any KDC. */
#include "net/kerberos.h"

#include "base/buffer.h"
#include "base/errand.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <gssapi/gssapi_krb5.h>
#include <profile.h>
#include <pthread.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define CONTEXT_FLAGS (GSS_C_MUTUAL_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG)

/* Counted, because a request that timed out may still be waiting for the KDC. */
struct KerberosIdentity {
    Arena *arena;
    const char *principal;
    const char *keytab;
    const char *configuration;
    atomic_int holders;
    _Atomic time_t renew_at; /* 0 without a ticket */

    pthread_mutex_t mutex; /* held while the KDC is asked */
    krb5_context context;  /* these two are made afresh for each login */
    krb5_ccache tickets;
};

typedef struct Job {
    KerberosIdentity *identity;
    char *service; /* NULL only to log in */
    int64_t deadline;
    bool succeeded;
    KerberosOpening opening;
    Error error;
} Job;

bool kerberos_check_keys(const Properties *keys, bool wanted, Error *error) {
    static const char *const needed[] = {"PRINCIPAL", "KEYTAB", "KRB5CONF"};
    const char *missing = NULL;
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        const char *value = properties_get(keys, needed[i]);
        if (value && i > 0 && value[0] != '/') {
            return fail(error, ERROR_BAD_ARGUMENT,
                        "Incorrect %s '%s': give an absolute path on the server", needed[i], value);
        }
        wanted = wanted || value;
        missing = missing || value ? missing : needed[i];
    }
    return !wanted || !missing ||
           fail(error, ERROR_BAD_ARGUMENT,
                "%s is missing: Kerberos needs all of PRINCIPAL, KEYTAB and KRB5CONF", missing);
}

static void log_out(KerberosIdentity *identity) {
    if (identity->tickets) {
        krb5_cc_destroy(identity->context, identity->tickets);
    }
    krb5_free_context(identity->context);
    identity->tickets = NULL;
    identity->context = NULL;
    identity->renew_at = 0;
}

static void let_go(void *object) {
    KerberosIdentity *identity = object;
    if (--identity->holders == 0) {
        log_out(identity);
        arena_destroy(identity->arena);
    }
}

KerberosIdentity *kerberos_identity(Arena *arena, const Properties *keys) {
    if (!properties_get(keys, "PRINCIPAL")) {
        return NULL;
    }
    Arena *own = arena_create();
    KerberosIdentity *identity = arena_new(own, KerberosIdentity);
    *identity = (KerberosIdentity){
        .arena = own,
        .principal = arena_text(own, properties_get(keys, "PRINCIPAL")),
        .keytab = arena_text(own, properties_get(keys, "KEYTAB")),
        .configuration = arena_text(own, properties_get(keys, "KRB5CONF")),
        .holders = 1,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    arena_defer(arena, let_go, identity);
    return identity;
}

const char *kerberos_principal(const KerberosIdentity *identity) {
    return identity->principal;
}

const char *kerberos_user_name(Arena *arena, const KerberosIdentity *identity) {
    if (identity) {
        return arena_slice_text(arena,
                                (Slice){identity->principal, strcspn(identity->principal, "/@")});
    }
    const char *named = getenv("HADOOP_USER_NAME");
    if (named && *named) {
        return arena_text(arena, named);
    }
    struct passwd entry;
    struct passwd *found = NULL;
    char storage[4096];
    getpwuid_r(geteuid(), &entry, storage, sizeof storage, &found);
    return found ? arena_text(arena, found->pw_name) : "tarn";
}

void kerberos_forget_tickets(KerberosIdentity *identity) {
    identity->renew_at = 0;
}

const char *kerberos_service_name(Arena *arena, const char *pattern, const char *host) {
    const char *mark = strstr(pattern, "/_HOST");
    if (!mark) {
        return pattern;
    }
    char *lower = arena_text(arena, host);
    for (char *c = lower; *c; c++) {
        *c = (char)tolower((unsigned char)*c);
    }
    return arena_printf(arena, "%.*s/%s%s", (int)(mark - pattern), pattern, lower,
                        mark + strlen("/_HOST"));
}

static const char *remedy(krb5_error_code code) {
    switch (code) {
    case KRB5_KDC_UNREACH:
    case KRB5_REALM_UNKNOWN:
    case KRB5_REALM_CANT_RESOLVE:
        return "check that the KDC is running, and the realm's kdc entry in KRB5CONF";
    case KRB5KRB_AP_ERR_SKEW:
    case KRB5KRB_AP_ERR_TKT_NYV:
    case KRB5_KDCREP_SKEW:
        return "set this machine's clock by the KDC's";
    case KRB5KDC_ERR_PREAUTH_FAILED:
    case KRB5KRB_AP_ERR_BAD_INTEGRITY:
        return "the keytab's key is not the KDC's; export the keytab again";
    case KRB5KDC_ERR_S_PRINCIPAL_UNKNOWN:
        return "give the service's principal (HMS_PRINCIPAL, or dfs.namenode.kerberos.principal "
               "in CONFIGS), or its realm under [domain_realm] in KRB5CONF";
    case KRB5KDC_ERR_NAME_EXP:
    case KRB5KDC_ERR_KEY_EXP:
    case KRB5KDC_ERR_CLIENT_REVOKED:
        return "have the principal renewed or unlocked at the KDC";
    default:
        return "check PRINCIPAL, KEYTAB (klist -k lists it) and KRB5CONF";
    }
}

static bool succeeded(const KerberosIdentity *identity, krb5_error_code code, Error *error) {
    if (code == 0) {
        return true;
    }
    const char *cause = krb5_get_error_message(identity->context, code);
    error_set(error, ERROR_KERBEROS, "%s; %s", cause, remedy(code));
    krb5_free_error_message(identity->context, cause);
    return false;
}

/* The library takes a missing configuration for an empty one, and would wait for ever on a pipe. */
static bool check_file(const char *key, const char *path, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return fail(error, ERROR_KERBEROS, "cannot read %s '%s': %s", key, path, strerror(errno));
    }
    return S_ISREG(status.st_mode) ||
           fail(error, ERROR_KERBEROS, "%s '%s' is not a file", key, path);
}

static bool read_configuration(KerberosIdentity *identity, Error *error) {
    const char *files[] = {identity->configuration, NULL};
    profile_t profile = NULL;
    krb5_error_code code = (krb5_error_code)profile_init(files, &profile);
    if (code == 0) {
        code = krb5_init_context_profile(profile, KRB5_INIT_CONTEXT_SECURE, &identity->context);
        profile_release(profile);
    }
    return code == 0 || fail(error, ERROR_KERBEROS, "cannot read KRB5CONF '%s': %s",
                             identity->configuration, error_message(code));
}

/* A ticket is given up when four fifths of its life have passed, as Hadoop's clients do. */
static void renew_before_end(KerberosIdentity *identity, const krb5_creds *ticket) {
    krb5_timestamp now = 0;
    krb5_timeofday(identity->context, &now);
    time_t life = (time_t)(uint32_t)ticket->times.endtime - (time_t)(uint32_t)now;
    time_t at = time(NULL) + life * 4 / 5;
    identity->renew_at = identity->renew_at == 0 ? at : MINIMUM(identity->renew_at, at);
}

static krb5_error_code new_cache(krb5_context context, krb5_creds *ticket, krb5_ccache *cache) {
    krb5_error_code code = krb5_cc_new_unique(context, "MEMORY", NULL, cache);
    code = code ? code : krb5_cc_initialize(context, *cache, ticket->client);
    return code ? code : krb5_cc_store_cred(context, *cache, ticket);
}

static bool log_in(KerberosIdentity *identity, Error *error) {
    log_out(identity);
    if (!check_file("KRB5CONF", identity->configuration, error) ||
        !check_file("KEYTAB", identity->keytab, error) || !read_configuration(identity, error)) {
        return false;
    }
    krb5_context context = identity->context;
    krb5_principal client = NULL;
    krb5_keytab keytab = NULL;
    krb5_creds ticket = {0};
    /* The path is absolute, which the library takes for a file whatever else is in it. */
    krb5_error_code code = krb5_kt_resolve(context, identity->keytab, &keytab);
    code = code ? code : krb5_parse_name(context, identity->principal, &client);
    code =
        code ? code : krb5_get_init_creds_keytab(context, &ticket, client, keytab, 0, NULL, NULL);
    code = code ? code : new_cache(context, &ticket, &identity->tickets);
    bool logged_in = succeeded(identity, code, error);
    if (logged_in) {
        renew_before_end(identity, &ticket);
    }
    krb5_free_cred_contents(context, &ticket);
    krb5_free_principal(context, client);
    if (keytab) {
        krb5_kt_close(context, keytab);
    }
    return logged_in;
}

static krb5_error_code parse_service(krb5_context context, const char *name,
                                     krb5_const_principal client, krb5_principal *service) {
    krb5_error_code code =
        krb5_parse_name_flags(context, name, KRB5_PRINCIPAL_PARSE_NO_DEF_REALM, service);
    if (code != 0 || (*service)->realm.length > 0) {
        return code;
    }
    char **realms = NULL;
    const char *slash = strchr(name, '/');
    bool mapped = slash && krb5_get_host_realm(context, slash + 1, &realms) == 0 && realms[0][0];
    Buffer realm = {0};
    buffer_append_slice(&realm, mapped ? slice_of(realms[0])
                                       : (Slice){client->realm.data, client->realm.length});
    code = krb5_set_principal_realm(context, *service, buffer_text(&realm));
    buffer_release(&realm);
    krb5_free_host_realm(context, realms);
    return code;
}

bool kerberos_fail_status(Error *error, ErrorCode code, OM_uint32 major, OM_uint32 minor) {
    OM_uint32 ignored = 0;
    OM_uint32 more = 0;
    gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
    bool general = GSS_ROUTINE_ERROR(major) != GSS_S_FAILURE || minor == 0;
    gss_display_status(&ignored, general ? major : minor,
                       general ? GSS_C_GSS_CODE : GSS_C_MECH_CODE, GSS_C_NO_OID, &more, &text);
    error_set(error, code, "%.*s", (int)text.length, text.value ? (const char *)text.value : "");
    gss_release_buffer(&ignored, &text);
    return false;
}

static bool start_context(krb5_ccache cache, char *service, KerberosOpening *opening,
                          Error *error) {
    OM_uint32 minor = 0;
    gss_cred_id_t credential = GSS_C_NO_CREDENTIAL;
    gss_buffer_desc name = {.length = strlen(service), .value = service};
    OM_uint32 major = gss_krb5_import_cred(&minor, cache, NULL, NULL, &credential);
    if (major == GSS_S_COMPLETE) {
        major = gss_import_name(&minor, &name, GSS_KRB5_NT_PRINCIPAL_NAME, &opening->service);
    }
    if (major == GSS_S_COMPLETE) {
        major = gss_init_sec_context(&minor, credential, &opening->context, opening->service,
                                     gss_mech_krb5, CONTEXT_FLAGS, 0, GSS_C_NO_CHANNEL_BINDINGS,
                                     GSS_C_NO_BUFFER, NULL, &opening->token, NULL, NULL);
    }
    bool started = !GSS_ERROR(major) || kerberos_fail_status(error, ERROR_KERBEROS, major, minor);
    gss_release_cred(&minor, &credential);
    return started;
}

static bool open_context(Job *job) {
    KerberosIdentity *identity = job->identity;
    krb5_context context = identity->context;
    krb5_creds wanted = {0};
    krb5_creds *ticket = NULL;
    krb5_ccache alone = NULL;
    char *name = NULL;
    krb5_error_code code = krb5_cc_get_principal(context, identity->tickets, &wanted.client);
    code = code ? code : parse_service(context, job->service, wanted.client, &wanted.server);
    code = code ? code : krb5_get_credentials(context, 0, identity->tickets, &wanted, &ticket);
    code = code ? code : krb5_unparse_name(context, ticket->server, &name);
    code = code ? code : new_cache(context, ticket, &alone);
    bool opened = succeeded(identity, code, &job->error) && name &&
                  start_context(alone, name, &job->opening, &job->error);
    if (opened) {
        renew_before_end(identity, ticket);
    } else {
        identity->renew_at = 0;
    }
    if (alone) {
        krb5_cc_destroy(context, alone);
    }
    krb5_free_unparsed_name(context, name);
    krb5_free_creds(context, ticket);
    krb5_free_cred_contents(context, &wanted);
    return opened;
}

static void run_job(void *data) {
    Job *job = data;
    KerberosIdentity *identity = job->identity;
    pthread_mutex_lock(&identity->mutex);
    /* Those that queued behind a silent KDC until their callers left need not try it too. */
    if (clock_monotonic() >= job->deadline) {
        error_set(&job->error, ERROR_KERBEROS, "no answer; %s", remedy(KRB5_KDC_UNREACH));
    } else if (time(NULL) < identity->renew_at || log_in(identity, &job->error)) {
        job->succeeded = !job->service || open_context(job);
    }
    pthread_mutex_unlock(&identity->mutex);
}

static void release_job(void *data) {
    Job *job = data;
    kerberos_opening_release(&job->opening);
    let_go(job->identity);
    free(job->service);
    free(job);
}

bool kerberos_open(const KerberosRequest *request, KerberosOpening *opening, Error *error) {
    Job *job = memory_allocate(sizeof *job);
    job->identity = request->identity;
    job->identity->holders++;
    job->service = request->service ? memory_copy_text(request->service) : NULL;
    job->deadline = clock_monotonic() + request->timeout_micros;
    Errand errand = {
        .run = run_job,
        .release = release_job,
        .data = job,
        .timeout_micros = request->timeout_micros,
        .cancel = request->cancel,
    };
    bool opened = false;
    if (errand_run(&errand, error)) {
        opened = job->succeeded;
        if (opened) {
            *opening = job->opening;
            job->opening = (KerberosOpening){0};
        } else {
            *error = job->error;
        }
        release_job(job);
    } else if (error->code == ERROR_CONNECTION_LOST) {
        error_set(error, ERROR_KERBEROS, "the KDC gave %s; %s", error->message,
                  remedy(KRB5_KDC_UNREACH));
    }
    if (!opened && error->code == ERROR_KERBEROS) {
        error_prefix(error, "Kerberos failed for '%s'", request->identity->principal);
    }
    return opened;
}

bool kerberos_log_in(const KerberosRequest *request, Error *error) {
    return kerberos_open(request, &(KerberosOpening){0}, error);
}

bool kerberos_finish(KerberosOpening *opening, Slice answer, Error *error) {
    OM_uint32 minor = 0;
    gss_buffer_desc input = {.length = answer.length, .value = (void *)answer.data};
    gss_release_buffer(&minor, &opening->token);
    OM_uint32 major = gss_init_sec_context(
        &minor, GSS_C_NO_CREDENTIAL, &opening->context, opening->service, gss_mech_krb5,
        CONTEXT_FLAGS, 0, GSS_C_NO_CHANNEL_BINDINGS, &input, NULL, &opening->token, NULL, NULL);
    return major == GSS_S_COMPLETE || kerberos_fail_status(error, ERROR_LOGIN_DENIED, major, minor);
}

void kerberos_opening_release(KerberosOpening *opening) {
    OM_uint32 minor = 0;
    gss_release_buffer(&minor, &opening->token);
    gss_release_name(&minor, &opening->service);
    if (opening->context) {
        gss_delete_sec_context(&minor, &opening->context, GSS_C_NO_BUFFER);
    }
}
