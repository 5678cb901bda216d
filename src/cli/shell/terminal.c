/* The shell at a terminal: the prompt, line editing, history and Tab. */
#include "cli/shell/shell.h"

#include <ctype.h>
#include <errno.h>
#include <histedit.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HISTORY_SIZE = 2000,
    MOST_CHOICES_SHOWN = 100,
    PROMPT_SIZE = 256,
};

static const char HELP[] = "End a statement with ; or, to see each column on its own line, \\G.\n"
                           "  Tab      completes a keyword or a name\n"
                           "  Ctrl-R   searches the history\n"
                           "  Ctrl-C   cancels the running statement, or drops the typed one\n"
                           "  quit     leaves, as Ctrl-D does\n\n";

typedef struct Terminal {
    Shell *shell;
    EditLine *editor;
    History *history;
    const char *history_path; /* or NULL */
    Buffer entry;             /* the lines of the history's next entry */
    char prompt[PROMPT_SIZE];
} Terminal;

static Terminal *terminal_of(EditLine *editor) {
    Terminal *terminal = NULL;
    el_get(editor, EL_CLIENTDATA, &terminal);
    return terminal;
}

static char *prompt(EditLine *editor) {
    Terminal *terminal = terminal_of(editor);
    const Shell *shell = terminal->shell;
    if (splitter_is_midway(&shell->splitter)) {
        return "    -> ";
    }
    snprintf(terminal->prompt, sizeof terminal->prompt, "tarn [%.100s%s%.100s]> ", shell->catalog,
             shell->database ? "." : "", shell->database ? shell->database : "");
    return terminal->prompt;
}

static size_t shared_length(const TextList *words) {
    size_t length = strlen(words->items[0]);
    for (size_t i = 1; i < words->count; i++) {
        size_t same = 0;
        while (same < length && tolower((unsigned char)words->items[i][same]) ==
                                    tolower((unsigned char)words->items[0][same])) {
            same++;
        }
        length = same;
    }
    return utf8_valid_length((Slice){words->items[0], length});
}

static void list_choices(const TextList *words) {
    for (size_t i = 0; i < MINIMUM(words->count, MOST_CHOICES_SHOWN); i++) {
        printf("%s%s", i % 5 == 0 ? "\n" : "   ", words->items[i]);
    }
    puts(words->count > MOST_CHOICES_SHOWN ? "   ..." : "");
}

static unsigned char complete(EditLine *editor, int key) {
    (void)key;
    Terminal *terminal = terminal_of(editor);
    const LineInfo *line = el_line(editor);
    Arena *arena = arena_create();
    Buffer *statement = buffer_create(arena);
    buffer_append_slice(statement, buffer_slice(&terminal->entry));
    buffer_append(statement, line->buffer, (size_t)(line->lastchar - line->buffer));
    Slice typed = {0};
    TextList words = shell_complete(terminal->shell, arena,
                                    (Slice){line->buffer, (size_t)(line->cursor - line->buffer)},
                                    slice_of(buffer_text(statement)), &typed);
    size_t length = words.count > 0 ? shared_length(&words) : 0;
    unsigned char outcome = CC_REFRESH_BEEP;
    if (length > typed.length || words.count == 1) {
        el_deletestr(editor, (int)utf8_character_count(typed));
        el_insertstr(editor, arena_slice_text(arena, (Slice){words.items[0], length}));
        outcome = CC_REFRESH;
    } else if (words.count > 1) {
        list_choices(&words);
        outcome = CC_REDISPLAY;
    }
    arena_destroy(arena);
    return outcome;
}

/* Secrets reach neither the file, which libedit keeps private, nor the list. */
static void remember(Terminal *terminal) {
    Arena *arena = arena_create();
    Slice entry = slice_trim(slice_of(buffer_text(&terminal->entry)));
    const char *masked =
        parse_mask_secrets(arena, entry, terminal->shell->splitter.options, 2 * entry.length + 64);
    HistEvent event;
    if (entry.length > 0 && !strstr(masked, "********")) {
        history(terminal->history, &event, H_ENTER, arena_slice_text(arena, entry));
        if (terminal->history_path) {
            history(terminal->history, &event, H_SAVE, terminal->history_path);
        }
    }
    terminal->entry.length = 0;
    arena_destroy(arena);
}

static void close_terminal(void *object) {
    Terminal *terminal = object;
    el_end(terminal->editor);
    history_end(terminal->history);
    buffer_release(&terminal->entry);
}

static void note_interruption(int number) {
    (void)number;
}

static Terminal *open_terminal(Shell *shell) {
    Terminal *terminal = arena_new(shell->arena, Terminal);
    *terminal = (Terminal){
        .shell = shell,
        .editor = el_init("tarn", stdin, stdout, stderr),
        .history = history_init(),
        .history_path = getenv("TARN_HISTORY"),
    };
    arena_defer(shell->arena, close_terminal, terminal);
    if (!terminal->history_path && getenv("HOME")) {
        terminal->history_path = arena_printf(shell->arena, "%s/.tarn_history", getenv("HOME"));
    }
    HistEvent event;
    history(terminal->history, &event, H_SETSIZE, HISTORY_SIZE);
    history(terminal->history, &event, H_SETUNIQUE, 1);
    if (terminal->history_path) {
        history(terminal->history, &event, H_LOAD, terminal->history_path);
    }
    EditLine *editor = terminal->editor;
    el_set(editor, EL_CLIENTDATA, terminal);
    el_set(editor, EL_PROMPT, prompt);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_HIST, history, terminal->history);
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_ADDFN, "tarn-complete", "Complete a keyword or a name", complete);
    el_set(editor, EL_BIND, "^I", "tarn-complete", NULL);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(editor, NULL);
    /* All that the handler need do is to end libedit's read. */
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interruption}, NULL);
    return terminal;
}

static bool is_command(const Shell *shell, const char *line, const char *word) {
    Slice text = slice_trim(slice_of(line));
    text.length -= text.length > 0 && text.data[text.length - 1] == ';';
    return !splitter_is_midway(&shell->splitter) && slice_is_word(text, word);
}

/* After a failure the line's other statements are dropped. False if the connection is lost. */
static bool run_line(Terminal *terminal, const char *line, Error *error) {
    Shell *shell = terminal->shell;
    buffer_append_text(&terminal->entry, line);
    splitter_add(&shell->splitter, slice_of(line));
    for (Statement statement; splitter_next(&shell->splitter, false, &statement);) {
        if (shell_run(shell, &statement, error)) {
            continue;
        }
        if (link_is_lost(shell->link->main) || ferror(stdout)) {
            remember(terminal);
            return false;
        }
        fprintf(stderr, "%s\n\n", error->message);
        splitter_clear(&shell->splitter);
    }
    if (!splitter_is_midway(&shell->splitter)) {
        remember(terminal);
    }
    return true;
}

bool shell_interact(Shell *shell, Error *error) {
    Terminal *terminal = open_terminal(shell);
    printf("Tarn %s. Type help for help.\n\n", TARN_VERSION);
    for (;;) {
        int length = 0;
        fflush(stdout);
        const char *line = el_gets(terminal->editor, &length);
        if (!line && length < 0 && errno == EINTR) {
            putchar('\n');
            el_reset(terminal->editor);
            splitter_clear(&shell->splitter);
            terminal->entry.length = 0;
        } else if (!line) {
            putchar('\n');
            return true;
        } else if (is_command(shell, line, "quit") || is_command(shell, line, "exit") ||
                   is_command(shell, line, "\\q")) {
            return true;
        } else if (is_command(shell, line, "help") || is_command(shell, line, "\\h")) {
            fputs(HELP, stdout);
        } else if (!run_line(terminal, line, error)) {
            return false;
        }
    }
}
