#include "command/location.h"

#include "catalog/access.h"
#include "catalog/locations.h"
#include "catalog/secret.h"
#include "command/catalog.h"

#include <string.h>
#include <unicode/uregex.h>
#include <unicode/utext.h>

enum {
    MAX_FOLDER_DEPTH = 64,
    MATCH_TIME_LIMIT = 1000, /* in ICU's steps, of about a millisecond each */
};

static Locations *locations_of(const Command *command) {
    return command->session->instance->locations;
}

static StorageLocation location_of(const LocationStatement *statement) {
    return (StorageLocation){statement->name, statement->url, statement->credential};
}

/* A local URL needs no credentials, so naming it is all that it takes to list it. */
static bool check_url_right(const Command *command, const char *url, Error *error) {
    const char *normal = url ? path_normalise(command->arena, url, &(Error){0}) : NULL;
    return !normal || !path_is_local(normal) ||
           access_check(command->session, PRIVILEGE_FILE, error);
}

static bool create_location(Command *command, const LocationStatement *statement, Error *error) {
    Securable object = securable_location(statement->name);
    StorageLocation given = location_of(statement);
    if (!check_url_right(command, given.url, error)) {
        return false;
    }
    if (locations_define(locations_of(command), &given, false, error)) {
        return access_note_created(command->session, object, error);
    }
    if (statement->or_replace && error->code == ERROR_LOCATION_EXISTS) {
        return access_check_owner(command->session, object, error) &&
               locations_define(locations_of(command), &given, true, error);
    }
    return command_forgive(command, statement->if_not_exists, ERROR_LOCATION_EXISTS, error);
}

static bool check_owner(const Command *command, const char *name, Error *error) {
    return locations_find(locations_of(command), command->arena, name, error) &&
           access_check_owner(command->session, securable_location(name), error);
}

static bool alter_location(Command *command, const LocationStatement *statement, Error *error) {
    StorageLocation changes = location_of(statement);
    bool cleared_secrets = false;
    if (!check_owner(command, changes.name, error) ||
        !check_url_right(command, changes.url, error) ||
        !locations_alter(locations_of(command), &changes, &cleared_secrets, error)) {
        return false;
    }
    if (cleared_secrets) {
        session_warn(
            command->session, WARNING_WARNING, ERROR_BAD_ARGUMENT,
            "Location '%s' has a new endpoint, so its secrets were cleared; give them again",
            changes.name);
    }
    return true;
}

static bool drop_location(Command *command, const LocationStatement *statement, Error *error) {
    if (!check_owner(command, statement->name, error) ||
        !locations_drop(locations_of(command), statement->name, error)) {
        return command_forgive(command, statement->if_exists, ERROR_UNKNOWN_LOCATION, error);
    }
    return access_note_dropped(command->session, securable_location(statement->name), error);
}

static bool show_locations(Command *command, const char *like, Error *error) {
    static const char *const headings[] = {"Location", "URL"};
    LocationList list = {0};
    bool shown =
        locations_list(locations_of(command), command->arena, &list, error) &&
        rows_begin_text(command->sink, command->arena, headings, COUNT_OF(headings), error);
    for (size_t i = 0; shown && i < list.count; i++) {
        const StorageLocation *location = &list.items[i];
        if ((!like || name_like(location->name, like)) &&
            access_may_see(command->session, securable_location(location->name))) {
            Value row[] = {value_text(location->name), value_text(location->url)};
            shown = command->sink->row(command->sink, row, error);
        }
    }
    return shown;
}

static const StorageLocation *find_visible(Command *command, const char *name, Error *error) {
    return access_check_see(command->session, securable_location(name), error)
               ? locations_find(locations_of(command), command->arena, name, error)
               : NULL;
}

static bool show_create_location(Command *command, const char *name, Error *error) {
    static const char *const headings[] = {"Location", "Create Location"};
    const StorageLocation *location = find_visible(command, name, error);
    if (!location) {
        return false;
    }
    Buffer *sql = buffer_create(command->arena);
    buffer_append_text(sql, "CREATE LOCATION ");
    buffer_append_quoted(sql, slice_of(location->name), '`');
    buffer_append_text(sql, " URL = ");
    command_append_literal(command, sql, location->url);
    for (size_t i = 0; i < location->credential.count; i++) {
        Property property = location->credential.items[i];
        buffer_printf(sql, "%s\n  %s = ", i > 0 ? "," : " CREDENTIAL = (", property.key);
        command_append_literal(command, sql,
                               location_key_is_secret(location, property.key) ? SECRET_MASK
                                                                              : property.value);
    }
    buffer_append_text(sql, location->credential.count > 0 ? "\n)" : "");
    Value row[] = {value_text(location->name), value_text(buffer_text(sql))};
    return rows_begin_text(command->sink, command->arena, headings, COUNT_OF(headings), error) &&
           command->sink->row(command->sink, row, error);
}

/* SHOW FILES: the files at every depth, named from the folder that was asked for. */
typedef struct FileWalk {
    Command *command;
    StorageAccess *access;
    size_t skipped; /* the length of that folder's path, with its slash */
    const char *pattern;
    URegularExpression *matcher; /* or NULL */
} FileWalk;

static void close_matcher(void *matcher) {
    uregex_close(matcher);
}

static bool check_pattern(const FileWalk *walk, UErrorCode status, Error *error) {
    return U_SUCCESS(status) ||
           fail(error, ERROR_BAD_REGEXP, "The regular expression '%s' failed with %s",
                walk->pattern, u_errorName(status));
}

static bool compile_pattern(FileWalk *walk, Error *error) {
    UErrorCode status = U_ZERO_ERROR;
    UText *text = utext_openUTF8(NULL, walk->pattern, -1, &status);
    walk->matcher = uregex_openUText(text, 0, NULL, &status);
    utext_close(text);
    arena_defer(walk->command->arena, close_matcher, walk->matcher);
    uregex_setTimeLimit(walk->matcher, MATCH_TIME_LIMIT, &status);
    return check_pattern(walk, status, error);
}

static bool show_file(const FileWalk *walk, const char *name, uint64_t size, Error *error) {
    UErrorCode status = U_ZERO_ERROR;
    bool matches = true;
    if (walk->matcher) {
        UText *text = utext_openUTF8(NULL, name, -1, &status);
        uregex_setUText(walk->matcher, text, &status);
        matches = uregex_find(walk->matcher, 0, &status);
        utext_close(text);
    }
    RowSink *sink = walk->command->sink;
    Value row[] = {value_text(name), value_integer((int64_t)size)};
    return check_pattern(walk, status, error) && (!matches || sink->row(sink, row, error));
}

static bool show_folder(const FileWalk *walk, const char *folder, int depth, Error *error) {
    if (depth > MAX_FOLDER_DEPTH) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "Folder '%s' is over %d levels deep; look for a link that loops", folder,
                    MAX_FOLDER_DEPTH);
    }
    Arena *arena = arena_create();
    StorageEntries entries = {0};
    /* A prefix with no objects is no mistake at the URL itself; it is one in a sub-path. */
    bool shown = storage_list(walk->access, arena, folder, &entries, &(bool){true}, error);
    for (size_t i = 0; shown && i < entries.count; i++) {
        const StorageEntry *entry = &entries.items[i];
        if (entry->kind == ENTRY_FOLDER) {
            shown = show_folder(walk, entry->path, depth + 1, error);
        } else if (entry->kind == ENTRY_FILE) {
            shown = show_file(walk, entry->path + walk->skipped, entry->size, error);
        }
    }
    arena_destroy(arena);
    return shown;
}

static bool begin_files(Command *command, Error *error) {
    ResultColumns *columns = arena_new(command->arena, ResultColumns);
    vector_push(command->arena, columns,
                (ResultColumn){"File", type_of(TYPE_TEXT), .required = true});
    vector_push(command->arena, columns,
                (ResultColumn){"Size", type_of(TYPE_BIGINT), .required = true});
    return command->sink->begin(command->sink, columns, error);
}

static bool show_files(Command *command, const LocationStatement *statement, Error *error) {
    Arena *arena = command->arena;
    const StorageLocation *location = find_visible(command, statement->name, error);
    const char *sub_path = statement->sub_path ? statement->sub_path : "";
    const char *path =
        location ? path_normalise(arena, path_join(arena, location->url, sub_path), error) : NULL;
    if (!path) {
        return false;
    }
    if (!path_is_within(path, location->url)) {
        return fail(error, ERROR_BAD_ARGUMENT, "The path '%s' leads out of location '%s'", sub_path,
                    location->name);
    }
    FileWalk walk = {.command = command,
                     .access = locations_access(command->session, arena),
                     .skipped = strlen(path_join(arena, path, "")),
                     .pattern = statement->pattern};
    /* A policy may allow listing a prefix but not asking for an object of that name. */
    StorageEntry entry = {.kind = ENTRY_FOLDER};
    if ((walk.pattern && !compile_pattern(&walk, error)) ||
        (*sub_path && !storage_stat(walk.access, arena, path, &entry, error))) {
        return false;
    }
    if (entry.kind == ENTRY_MISSING) {
        return fail(error,
                    text_starts_with(path, "hdfs:") ? ERROR_HDFS_MISSING_PATH
                                                    : ERROR_UNREADABLE_FILE,
                    "Location '%s' has no '%s'", location->name, path);
    }
    return begin_files(command, error) &&
           (entry.kind == ENTRY_FILE ? show_file(&walk, path_name(path), entry.size, error)
                                     : show_folder(&walk, path, 0, error));
}

bool command_location(Command *command, Error *error) {
    const LocationStatement *statement = command->statement->location;
    switch (command->statement->kind) {
    case NODE_CREATE_LOCATION:
        return create_location(command, statement, error);
    case NODE_ALTER_LOCATION:
        return alter_location(command, statement, error);
    case NODE_DROP_LOCATION:
        return drop_location(command, statement, error);
    case NODE_SHOW_LOCATIONS:
        return show_locations(command, statement->pattern, error);
    case NODE_SHOW_CREATE_LOCATION:
        return show_create_location(command, statement->name, error);
    default:
        return show_files(command, statement, error);
    }
}
