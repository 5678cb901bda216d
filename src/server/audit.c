#include "server/audit.h"

#include "base/log.h"
#include "catalog/parameters.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum {
    KEPT_FILES = 10, /* the one being written, and audit.log.1 to .9 */
    MEBIBYTE = 1 << 20,
};

struct Audit {
    Parameters *parameters;
    const char *paths[KEPT_FILES];
    pthread_mutex_t lock; /* guards what follows */
    int file;
    bool failing;
};

static bool open_file(Audit *audit) {
    audit->file = open(audit->paths[0], O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    return audit->file >= 0;
}

static void close_file(void *object) {
    Audit *audit = object;
    if (audit->file >= 0) {
        close(audit->file);
    }
    audit->file = -1;
}

Audit *audit_open(Arena *arena, const Instance *instance, Error *error) {
    Audit *audit = arena_new(arena, Audit);
    *audit = (Audit){.parameters = instance->parameters, .lock = PTHREAD_MUTEX_INITIALIZER};
    audit->paths[0] = arena_printf(arena, "%s/audit.log", instance->options.data_folder);
    for (int i = 1; i < KEPT_FILES; i++) {
        audit->paths[i] = arena_printf(arena, "%s.%d", audit->paths[0], i);
    }
    if (!open_file(audit)) {
        error_set(error, ERROR_IO, "Cannot open %s: %m", audit->paths[0]);
        return NULL;
    }
    arena_defer(arena, close_file, audit);
    return audit;
}

static void rotate_if_full(Audit *audit) {
    off_t limit = parameters_number(audit->parameters, PARAMETER_AUDIT_FILE_SIZE) * MEBIBYTE;
    if (limit == 0 || lseek(audit->file, 0, SEEK_END) < limit) {
        return;
    }
    close_file(audit);
    for (int i = KEPT_FILES - 1; i > 0; i--) {
        rename(audit->paths[i - 1], audit->paths[i]); /* the older ones may not exist yet */
    }
}

static void append(Audit *audit, Slice line) {
    pthread_mutex_lock(&audit->lock);
    rotate_if_full(audit);
    bool written = (audit->file >= 0 || open_file(audit)) &&
                   write(audit->file, line.data, line.length) == (ssize_t)line.length;
    if (!written && !audit->failing) {
        log_event(LOG_ERROR, "Cannot write to %s, so records are being lost: %m", audit->paths[0]);
    }
    audit->failing = !written;
    pthread_mutex_unlock(&audit->lock);
}

bool audit_is_denial(ErrorCode code) {
    switch (code) {
    case ERROR_DATABASE_ACCESS_DENIED:
    case ERROR_LOGIN_DENIED:
    case ERROR_KILL_DENIED:
    case ERROR_TABLE_ACCESS_DENIED:
    case ERROR_PRIVILEGE_NEEDED:
    case ERROR_ACCOUNT_LOCKED:
    case ERROR_INSECURE_TRANSPORT:
    case ERROR_CATALOG_ACCESS_DENIED:
    case ERROR_LOCATION_ACCESS_DENIED:
        return true;
    default:
        return false;
    }
}

/* Only a denial's message is kept: another may quote a table's values. */
static json_t *start_record(const char *event, const Session *session, const char *user,
                            const Error *failure) {
    bool denied = failure && audit_is_denial(failure->code);
    const char *bad_outcome = denied ? "denied" : "failed";
    json_t *record = json_pack("{ss so ss sI ss}", "event", event, "user", log_text(user),
                               "address", session->address, "connection", (json_int_t)session->id,
                               "outcome", failure ? bad_outcome : "succeeded");
    if (failure) {
        json_object_set_new(record, "error", json_integer(failure->code));
    }
    if (denied) {
        json_object_set_new(record, "reason", log_text(failure->message));
    }
    return record;
}

static void finish_record(Audit *audit, json_t *record) {
    Buffer line = {0};
    log_append_line(&line, record);
    append(audit, buffer_slice(&line));
    buffer_release(&line);
}

static bool is_on(const Audit *audit) {
    return parameters_number(audit->parameters, PARAMETER_AUDIT) != 0;
}

void audit_login(Audit *audit, const Session *session, const char *user, const Error *failure) {
    if (is_on(audit)) {
        finish_record(audit, start_record("login", session, user, failure));
    }
}

void audit_statement(Audit *audit, const Session *session, const char *text, const Error *failure) {
    if (!is_on(audit)) {
        return;
    }
    json_t *tables = json_array();
    for (size_t i = 0; i < session->touched.list.count; i++) {
        Securable table = session->touched.list.items[i];
        json_array_append_new(tables,
                              log_text(arena_printf(session->touched.arena, "%s.%s.%s", table.name,
                                                    table.database, table.table)));
    }
    json_t *record = start_record("statement", session, session->user, failure);
    json_object_set_new(record, "tables", tables);
    json_object_set_new(record, "statement", log_text(text));
    finish_record(audit, record);
}
