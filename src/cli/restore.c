#include "cli/restore.h"

#include "catalog/backup.h"

#include <getopt.h>
#include <stdio.h>

bool cli_restore(Arena *arena, int argc, char **argv, Error *error) {
    static const struct option known[] = {
        {"data", required_argument, NULL, 'd'},
        {"replace-original", no_argument, NULL, 'r'},
        {0},
    };
    const char *data_folder = "";
    bool replaces_original = false;
    for (int option = 0; (option = getopt_long(argc, argv, ":", known, NULL)) != -1;) {
        if (option == 'd') {
            data_folder = optarg;
        } else if (option == 'r') {
            replaces_original = true;
        } else {
            return fail(error, ERROR_WRONG_USAGE, "%s '%s'",
                        option == ':' ? "There is no value for" : "Unknown option",
                        argv[optind - 1]);
        }
    }
    if (optind != argc - 1 || !*data_folder) {
        return fail(error, ERROR_WRONG_USAGE, "restore needs one backup folder, and --data DIR");
    }
    if (!backup_restore(arena, argv[optind], data_folder, replaces_original, error)) {
        return false;
    }
    printf("Restored into %s, %s\n", data_folder,
           replaces_original ? "in place of the original, which must not run again"
                             : "as a new server: sync is off, and nothing is published");
    return true;
}
