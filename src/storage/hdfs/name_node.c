/* Calls to a name service: finding its active NameNode, retrying, and what its exceptions mean. */
#include "base/digest.h"
#include "storage/hdfs/rpc.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    IDLE_MICROS = 10 * 1000000, /* a NameNode hangs up after twice that */
    FACTS_MICROS = 60 * 1000000,
    FIRST_PAUSE_MICROS = 50000,
    LONGEST_PAUSE_MICROS = 2000000,
    DETAIL_UNAUTHORIZED = 15,
};

typedef enum Verdict {
    VERDICT_ANSWERED,
    VERDICT_FAILED,
    VERDICT_UNREACHABLE,
    VERDICT_NOT_NOW, /* it is alive, and it or another may soon be ready */
} Verdict;

static const struct {
    const char *exception;
    ErrorCode code;
    const char *remedy;
} MEANINGS[] = {
    {"AccessControlException", ERROR_HDFS_PERMISSION,
     "; grant that user access in HDFS, or give the path a LOCATION with another identity"},
    {"FileNotFoundException", ERROR_HDFS_MISSING_PATH, ""},
    {"ParentNotDirectoryException", ERROR_HDFS_MISSING_PATH, ""},
    {"DSQuotaExceededException", ERROR_DISK_FULL, ""},
    {"NSQuotaExceededException", ERROR_DISK_FULL, ""},
    {"QuotaByStorageTypeExceededException", ERROR_DISK_FULL, ""},
};

bool hdfs_is_cancelled(const Error *error) {
    return error->code == ERROR_INTERRUPTED || error->code == ERROR_TIMEOUT;
}

bool hdfs_name_path(Error *error, const char *verb, const char *path) {
    if (!hdfs_is_cancelled(error)) {
        error_prefix(error, "Cannot %s '%s'", verb, path);
    }
    return false;
}

bool hdfs_fail_erasure_coded(Error *error) {
    return fail(error, ERROR_NOT_SUPPORTED,
                "Tarn does not support erasure-coded files; use a folder with the replication "
                "policy (hdfs ec -setPolicy -replicate)");
}

bool hdfs_fail_encrypted(Error *error) {
    return fail(error, ERROR_NOT_SUPPORTED,
                "Tarn does not support files in an encryption zone; use a folder outside the zone");
}

bool name_node_threw(const HdfsTask *task, const char *exception) {
    return task->exception && strcmp(task->exception, exception) == 0;
}

static Verdict refuse_login(const HdfsTask *task, const NetAddress *address, Error *error) {
    const KerberosIdentity *identity = task->hdfs->settings.identity;
    error_set(error, ERROR_HDFS_AUTHENTICATION,
              "logging in to the NameNode %s as '%s' failed: %s; %s", address->text,
              identity ? kerberos_principal(identity) : task->hdfs->settings.user, error->message,
              identity ? "check the location's PRINCIPAL, and hadoop.rpc.protection"
                       : "give the path a LOCATION with PRINCIPAL, KEYTAB and KRB5CONF");
    return VERDICT_FAILED;
}

static Verdict judge_exception(HdfsTask *task, const NetAddress *address,
                               const Hdfs__ResponseHeader *header, Error *error) {
    const char *dot = strrchr(header->exception, '.');
    task->exception = dot ? dot + 1 : header->exception;
    /* The lines after the first are Java's stack. */
    error_set(error, ERROR_IO, "%.*s", (int)strcspn(header->message, "\n"), header->message);
    if (name_node_threw(task, "StandbyException") ||
        name_node_threw(task, "ObserverRetryOnActiveException")) {
        error_set(error, ERROR_IO, "it is not the active one");
        return VERDICT_NOT_NOW;
    }
    if (name_node_threw(task, "RetriableException") ||
        name_node_threw(task, "NotReplicatedYetException")) {
        return VERDICT_NOT_NOW;
    }
    if (header->detail == DETAIL_UNAUTHORIZED) {
        return refuse_login(task, address, error);
    }
    for (size_t i = 0; i < COUNT_OF(MEANINGS); i++) {
        if (name_node_threw(task, MEANINGS[i].exception)) {
            error_set(error, MEANINGS[i].code, "%s%s", error->message, MEANINGS[i].remedy);
            return VERDICT_FAILED;
        }
    }
    error_set(error, ERROR_IO, "%s (%s)", error->message, task->exception);
    return VERDICT_FAILED;
}

/* Opens the socket unless it is open, and leaves it closed. */
static Verdict attempt(HdfsTask *task, Socket *socket, const NetAddress *address, RpcCall *call,
                       Error *error) {
    call->header = NULL;
    task->exception = "";
    bool answered = (socket->descriptor >= 0 || rpc_open(task, socket, address, call, error)) &&
                    rpc_exchange(task, socket, call, error);
    if (answered && call->header->status != RPC_FATAL) {
        peers_keep(task->hdfs->peers, address, socket, IDLE_MICROS);
    }
    socket_close(socket);
    if (call->header) {
        return call->header->status == RPC_SUCCESS
                   ? VERDICT_ANSWERED
                   : judge_exception(task, address, call->header, error);
    }
    if (error->code == ERROR_LOGIN_DENIED) {
        return refuse_login(task, address, error);
    }
    return error->code == ERROR_CONNECTION_LOST ? VERDICT_UNREACHABLE : VERDICT_FAILED;
}

static Verdict ask(HdfsTask *task, const NetAddress *address, RpcCall *call, Error *error) {
    Socket socket = {.descriptor = -1, .cancel = task->cancel};
    bool reused = peers_take(task->hdfs->peers, address, &socket);
    Verdict verdict = attempt(task, &socket, address, call, error);
    KerberosIdentity *identity = task->hdfs->settings.identity;
    if (verdict == VERDICT_FAILED && error->code == ERROR_HDFS_AUTHENTICATION && identity) {
        kerberos_forget_tickets(identity);
        return attempt(task, &socket, address, call, error);
    }
    return verdict == VERDICT_UNREACHABLE && reused && !socket.timed_out
               ? attempt(task, &socket, address, call, error)
               : verdict;
}

/* If none answers, the error lists what each did. */
static Verdict ask_each(HdfsTask *task, RpcCall *call, Error *error) {
    Hdfs *hdfs = task->hdfs;
    size_t count = hdfs->settings.name_nodes.count;
    size_t first = hdfs->active;
    const char *causes = "";
    Verdict best = VERDICT_UNREACHABLE;
    for (size_t i = 0; i < count; i++) {
        const NetAddress *address = &hdfs->settings.name_nodes.items[(first + i) % count];
        Verdict verdict = ask(task, address, call, error);
        if (verdict == VERDICT_ANSWERED || verdict == VERDICT_FAILED) {
            hdfs->active = (first + i) % count;
            return verdict;
        }
        best = verdict == VERDICT_NOT_NOW ? verdict : best;
        causes =
            arena_printf(task->arena, "%sNameNode %s: %s; ", causes, address->text, error->message);
    }
    error_set(error, ERROR_HDFS_CONNECT, "%s%s", causes,
              best == VERDICT_NOT_NOW
                  ? "check that one NameNode is active and out of safe mode"
                  : "check that it is running, and its address (a name service needs its HA keys)");
    return best;
}

void *name_node_call(HdfsTask *task, const char *method, const void *request,
                     const ProtobufCMessageDescriptor *reply, Error *error) {
    RpcCall call = {
        .method = method,
        .request = request,
        .id = (int32_t)(task->hdfs->calls++ & INT32_MAX),
    };
    int64_t deadline = clock_monotonic() + task->hdfs->settings.rpc_micros;
    int64_t pause = FIRST_PAUSE_MICROS;
    /* What goes wrong on the way to an answer is no concern of the caller's. */
    Error failure = {0};
    Verdict verdict = ask_each(task, &call, &failure);
    while (verdict == VERDICT_NOT_NOW && clock_monotonic() + pause < deadline &&
           cancel_sleep(task->cancel, pause, &failure)) {
        pause = MINIMUM(pause * 2, LONGEST_PAUSE_MICROS);
        verdict = ask_each(task, &call, &failure);
    }
    if (verdict != VERDICT_ANSWERED) {
        *error = failure;
        return NULL;
    }
    void *message = protobuf_parse(task->arena, reply, call.reply, HDFS_MAX_PARSED);
    if (!message) {
        error_set(error, ERROR_HDFS_CONNECT, "the NameNode's reply to %s is damaged", method);
    }
    return message;
}

static bool fetch_transfer_key(HdfsTask *task, ClusterFacts *facts, Error *error) {
    const Hdfs__TransferKeyReply *reply =
        name_node_call(task, "getDataEncryptionKey", &(Hdfs__Empty)HDFS__EMPTY__INIT,
                       &hdfs__transfer_key_reply__descriptor, error);
    const Hdfs__TransferKey *key = reply ? reply->key : NULL;
    /* Without block tokens there is no key, and DataNodes expect none. */
    facts->encrypts = key != NULL;
    if (key) {
        snprintf(facts->key_name, sizeof facts->key_name, "%" PRId32 " %s %s", (int32_t)key->id,
                 key->pool, digest_base64(task->arena, protobuf_slice(key->nonce)));
        snprintf(facts->key, sizeof facts->key, "%s",
                 digest_base64(task->arena, protobuf_slice(key->key)));
    }
    return reply != NULL;
}

bool name_node_facts(HdfsTask *task, ClusterFacts *facts, Error *error) {
    Hdfs *hdfs = task->hdfs;
    pthread_mutex_lock(&hdfs->mutex);
    bool known = clock_monotonic() < hdfs->facts_until;
    *facts = hdfs->facts;
    pthread_mutex_unlock(&hdfs->mutex);
    if (known) {
        return true;
    }
    const Hdfs__DefaultsReply *reply =
        name_node_call(task, "getServerDefaults", &(Hdfs__Empty)HDFS__EMPTY__INIT,
                       &hdfs__defaults_reply__descriptor, error);
    if (!reply) {
        return false;
    }
    *facts = (ClusterFacts){
        .block_size = reply->defaults->block_size,
        .replication = reply->defaults->replication,
        .trash = reply->defaults->trash_minutes > 0,
    };
    if (reply->defaults->encrypt_transfers && !fetch_transfer_key(task, facts, error)) {
        return false;
    }
    pthread_mutex_lock(&hdfs->mutex);
    hdfs->facts = *facts;
    hdfs->facts_until = clock_monotonic() + FACTS_MICROS;
    pthread_mutex_unlock(&hdfs->mutex);
    return true;
}
