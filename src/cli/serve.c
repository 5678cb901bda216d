/* tarn serve: its options and signals. */
#include "base/log.h"
#include "cli/cli.h"
#include "server/server.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

bool cli_read_port(const char *flag, const char *text, uint16_t *port, Error *error) {
    int64_t number = 0;
    if (!slice_to_integer(slice_of(text), &number) || number < 1 || number > UINT16_MAX) {
        return fail(error, ERROR_WRONG_USAGE, "%s takes a number from 1 to 65535, not '%s'", flag,
                    text);
    }
    *port = (uint16_t)number;
    return true;
}

static bool read_size(const char *flag, const char *text, uint64_t *bytes, Error *error) {
    enum {
        LEAST = 32 << 20
    };
    static const char *const units[][3] = {
        {"M", "MB", "MiB"}, {"G", "GB", "GiB"}, {"T", "TB", "TiB"}};
    Slice digits = {text, strspn(text, "0123456789")};
    Slice unit = slice_trim(slice_of(text + digits.length));
    int64_t count = 0;
    *bytes = 0;
    for (size_t power = 0; power < COUNT_OF(units) && slice_to_integer(digits, &count); power++) {
        for (size_t spelling = 0; spelling < COUNT_OF(units[0]); spelling++) {
            if (slice_is_word(unit, units[power][spelling]) && count < 1 << 20) {
                *bytes = (uint64_t)count << (20 + 10 * power);
            }
        }
    }
    return *bytes >= LEAST ||
           fail(error, ERROR_WRONG_USAGE,
                "%s takes a whole number and a unit, such as 512MB or 8GB, and at "
                "least 32MB, not '%s'",
                flag, text);
}

static bool read_option(Arena *arena, int option, const char *word, InstanceOptions *options,
                        Error *error) {
    switch (option) {
    case 'd':
        options->data_folder = optarg;
        return true;
    case 'p':
        return cli_read_port("--port", optarg, &options->port, error);
    case 'b':
        options->bind_address = optarg;
        return true;
    case 'f':
        vector_push(arena, &options->file_roots, optarg);
        return true;
    case 'c':
        options->conf_folder = optarg;
        return true;
    case 'm':
        return read_size("--memory-limit", optarg, &options->memory_limit, error);
    case 'C':
        return read_size("--cache-memory", optarg, &options->block_memory, error);
    case 'D':
        options->no_block_disk = strcmp(optarg, "0") == 0;
        return options->no_block_disk ||
               read_size("--cache-disk", optarg, &options->block_disk, error);
    case 's':
        return read_size("--spill-limit", optarg, &options->spill_limit, error);
    case 'M':
        return cli_read_port("--metrics-port", optarg, &options->metrics_port, error);
    case 't':
        options->tls_certificate = optarg;
        return true;
    case 'k':
        options->tls_key = optarg;
        return true;
    case 'r':
        options->require_tls = true;
        return true;
    case ':':
        return fail(error, ERROR_WRONG_USAGE, "%s needs a value", word);
    default:
        return fail(error, ERROR_WRONG_USAGE, "Unknown option '%s'", word);
    }
}

static bool read_options(Arena *arena, int argc, char **argv, InstanceOptions *options,
                         Error *error) {
    static const struct option known[] = {
        {"data", required_argument, NULL, 'd'},
        {"port", required_argument, NULL, 'p'},
        {"bind", required_argument, NULL, 'b'},
        {"file-root", required_argument, NULL, 'f'},
        {"memory-limit", required_argument, NULL, 'm'},
        {"cache-memory", required_argument, NULL, 'C'},
        {"cache-disk", required_argument, NULL, 'D'},
        {"conf-dir", required_argument, NULL, 'c'},
        {"spill-limit", required_argument, NULL, 's'},
        {"metrics-port", required_argument, NULL, 'M'},
        {"tls-cert", required_argument, NULL, 't'},
        {"tls-key", required_argument, NULL, 'k'},
        {"require-tls", no_argument, NULL, 'r'},
        {0},
    };
    while (optind < argc) {
        const char *word = argv[optind];
        if (!read_option(arena, getopt_long(argc, argv, "+:", known, NULL), word, options, error)) {
            return false;
        }
    }
    if (!options->tls_certificate != !options->tls_key ||
        (options->require_tls && !options->tls_key)) {
        return fail(error, ERROR_WRONG_USAGE, "TLS needs both --tls-cert and --tls-key");
    }
    return (options->data_folder && options->data_folder[0]) ||
           fail(error, ERROR_WRONG_USAGE, "serve needs --data DIR");
}

/* Before any thread starts, so that all inherit the mask. */
static int open_stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a limit on the size of files is then an error like a full disk */
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* The usual soft limit of 1024 is too few for many clients and their files. */
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool serve_once(const InstanceOptions *options, int stop, Error *error) {
    Arena *arena = arena_create();
    Instance *instance = cli_open_instance(arena, options, error);
    bool served = instance && server_run(instance, stop, error);
    arena_destroy(arena);
    return served;
}

bool cli_serve(Arena *arena, int argc, char **argv, Error *error) {
    InstanceOptions options = {.bind_address = DEFAULT_BIND_ADDRESS, .port = DEFAULT_PORT};
    if (!read_options(arena, argc, argv, &options, error)) {
        return false;
    }
    allow_many_files();
    int stop = open_stop_signals();
    if (stop < 0) {
        return fail(error, ERROR_IO, "Cannot watch for signals: %s", strerror(errno));
    }
    bool served = serve_once(&options, stop, error);
    while (!served && error->code == ERROR_SHUTTING_DOWN) {
        log_event(LOG_ERROR, "%s. Opening it again", error->message);
        served = serve_once(&options, stop, error);
    }
    close(stop);
    return served;
}
