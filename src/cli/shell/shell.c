/* tarn sql: its options, and running a script. */
#include "cli/shell/shell.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_format(const char *name, OutputFormat *format, Error *error) {
    static const char *const names[] = {
        [OUTPUT_TABLE] = "table", [OUTPUT_CSV] = "csv", [OUTPUT_JSON] = "json"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (name_equals(name, names[i])) {
            *format = (OutputFormat)i;
            return true;
        }
    }
    return fail(error, ERROR_WRONG_USAGE, "--format takes table, csv or json, not '%s'", name);
}

static bool run_statements(Shell *shell, bool at_end, Error *error) {
    for (Statement statement; splitter_next(&shell->splitter, at_end, &statement);) {
        if (!shell_run(shell, &statement, error)) {
            error_prefix(error, "line %zu", statement.line);
            return false;
        }
    }
    return true;
}

static bool run_standard_input(Shell *shell, Error *error) {
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    ssize_t length = 0;
    for (bool first = true; ok && (length = getline(&line, &capacity, stdin)) > 0; first = false) {
        if (first && (text_starts_with(line, "\xFF\xFE") || text_starts_with(line, "\xFE\xFF"))) {
            ok = fail(error, ERROR_INVALID_CHARACTERS, "The script is in UTF-16; save it as UTF-8");
        } else {
            splitter_add(&shell->splitter, (Slice){line, (size_t)length});
            ok = run_statements(shell, false, error);
        }
    }
    ok = ok && (!ferror(stdin) || fail(error, ERROR_IO, "Cannot read the script: %m"));
    free(line);
    return ok && run_statements(shell, true, error);
}

static bool run(Shell *shell, const char *script, Error *error) {
    if (!shell_refresh(shell, error)) {
        return false;
    }
    if (script) {
        splitter_add(&shell->splitter, slice_of(script));
        return run_statements(shell, true, error);
    }
    return shell->interactive ? shell_interact(shell, error) : run_standard_input(shell, error);
}

static void leave_locale(void *locale) {
    uselocale(LC_GLOBAL_LOCALE);
    freelocale(locale);
}

/* For this thread alone: a server in the same process must keep the C locale. */
static void use_utf8(Arena *arena) {
    locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (locale) {
        uselocale(locale);
        arena_defer(arena, leave_locale, locale);
    }
}

bool cli_sql(Arena *arena, int argc, char **argv, Error *error) {
    LinkOptions options;
    Shell shell = {.arena = arena};
    if (!link_read_options(arena, argc, argv, &options, error) ||
        (options.format && !read_format(options.format, &shell.format, error))) {
        return false;
    }
    if (options.arguments.count > 0) {
        return fail(error, ERROR_WRONG_USAGE,
                    "sql takes only options: -D DATABASE, -e SQL, and -pPASSWORD with no space");
    }
    shell.link = link_open(arena, &options, error);
    if (!shell.link) {
        return false;
    }
    use_utf8(arena);
    shell.interactive = !options.script && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    bool ok = run(&shell, options.script, error);
    buffer_release(&shell.splitter.text);
    return ok;
}
