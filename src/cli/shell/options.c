/* The options that `tarn sql` and `tarn doctor` share. The short ones are the mysql program's. */
#include "cli/shell/link.h"

#include <getopt.h>
#include <string.h>

static const struct option KNOWN[] = {
    {"host", required_argument, NULL, 'h'},
    {"port", required_argument, NULL, 'P'},
    {"user", required_argument, NULL, 'u'},
    {"password", optional_argument, NULL, 'p'},
    {"database", required_argument, NULL, 'D'},
    {"execute", required_argument, NULL, 'e'},
    {"format", required_argument, NULL, 'F'},
    {"tls", no_argument, NULL, 't'},
    {"tls-ca", required_argument, NULL, 'a'},
    {"data", required_argument, NULL, 'd'},
    {"file-root", required_argument, NULL, 'f'},
    {"conf-dir", required_argument, NULL, 'c'},
    {0},
};

enum {
    OPTION_ARGUMENT = 1
};

static bool read_option(Arena *arena, int option, const char *word, LinkOptions *options,
                        Error *error) {
    const char **const texts[] = {
        ['h'] = &options->host,
        ['u'] = &options->user,
        ['D'] = &options->database,
        ['e'] = &options->script,
        ['F'] = &options->format,
        ['a'] = &options->tls_authority,
        ['d'] = &options->own.data_folder,
        ['c'] = &options->own.conf_folder,
    };
    if ((size_t)option < COUNT_OF(texts) && texts[option]) {
        *texts[option] = optarg;
        return true;
    }
    switch (option) {
    case OPTION_ARGUMENT:
        vector_push(arena, &options->arguments, optarg);
        return true;
    case 'P':
        return cli_read_port("-P", optarg, &options->port, error);
    case 'p':
        options->asks_password = !optarg;
        options->password = arena_text(arena, optarg);
        if (optarg) {
            memset(optarg, '*', strlen(optarg)); /* ps shows the arguments */
        }
        return true;
    case 't':
        options->tls = true;
        return true;
    case 'f':
        vector_push(arena, &options->own.file_roots, optarg);
        return true;
    case ':':
        return fail(error, ERROR_WRONG_USAGE, "%s needs a value", word);
    default:
        return fail(error, ERROR_WRONG_USAGE, "Unknown option '%.*s'", (int)strcspn(word, "="),
                    word);
    }
}

bool link_read_options(Arena *arena, int argc, char **argv, LinkOptions *options, Error *error) {
    *options = (LinkOptions){
        .user = "root",
        .own = {.bind_address = DEFAULT_BIND_ADDRESS, .port = DEFAULT_PORT},
    };
    while (optind < argc) {
        const char *word = argv[optind];
        int option = getopt_long(argc, argv, "-:h:P:u:p::D:e:", KNOWN, NULL);
        if (!read_option(arena, option, word, options, error)) {
            return false;
        }
    }
    options->tls = options->tls || options->tls_authority;
    if (options->own.data_folder && (options->host || options->port || options->tls)) {
        return fail(error, ERROR_WRONG_USAGE, "--data needs no server, so no -h, -P or --tls");
    }
    if (!options->own.data_folder && (options->own.file_roots.count || options->own.conf_folder)) {
        return fail(error, ERROR_WRONG_USAGE, "--file-root and --conf-dir go with --data");
    }
    options->host = options->host ? options->host : DEFAULT_BIND_ADDRESS;
    options->port = options->port ? options->port : DEFAULT_PORT;
    return true;
}
