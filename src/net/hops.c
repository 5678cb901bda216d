#include "net/hops.h"

static bool add(Hops *hops, const char *name, const char *target, HopResult result,
                const char *detail) {
    Hop hop = {
        .name = name,
        .target = arena_text(hops->arena, target),
        .result = result,
        .detail = arena_text(hops->arena, detail),
    };
    vector_push(hops->arena, &hops->list, hop);
    return result == HOP_OK;
}

bool hops_pass(Hops *hops, const char *name, const char *target, const char *detail) {
    return add(hops, name, target, HOP_OK, detail);
}

bool hops_fail(Hops *hops, const char *name, const char *target, const Error *error) {
    return add(hops, name, target, HOP_FAILED, error->message);
}

bool hops_look_up(Hops *hops, const NetAddress *addresses, size_t count, int64_t timeout_micros) {
    size_t first = hops->list.count;
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        Socket limits = {.timeout_micros = timeout_micros, .cancel = hops->cancel};
        Error error = {0};
        if (socket_look_up(&limits, &addresses[i], &error)) {
            any = hops_pass(hops, "name lookup", addresses[i].host, "resolves");
        } else {
            error_set(&error, error.code,
                      "%s; correct the name, or add it to the server's DNS or /etc/hosts",
                      error.message);
            hops_fail(hops, "name lookup", addresses[i].host, &error);
        }
    }
    for (size_t i = first; any && i < hops->list.count; i++) {
        Hop *hop = &hops->list.items[i];
        hop->result = hop->result == HOP_FAILED ? HOP_WARNING : hop->result;
    }
    return any;
}

bool hops_log_in(Hops *hops, KerberosIdentity *identity, int64_t timeout_micros) {
    if (!identity) {
        return true;
    }
    kerberos_forget_tickets(identity);
    KerberosRequest request = {
        .identity = identity, .timeout_micros = timeout_micros, .cancel = hops->cancel};
    Error error = {0};
    return kerberos_log_in(&request, &error)
               ? hops_pass(hops, "KDC", kerberos_principal(identity), "logged in from the keytab")
               : hops_fail(hops, "KDC", kerberos_principal(identity), &error);
}
