/* information_schema: MySQL's views of one catalog, made anew for each statement from what the
 * session may see. Results live in the request's arena. */
#pragma once

#include "algebra/rows.h"
#include "catalog/resolve.h"

typedef struct InformationView InformationView;

typedef enum InformationName {
    INFORMATION_DATABASE,
    INFORMATION_TABLE,
} InformationName;

typedef struct InformationRequest {
    Session *session;
    Arena *arena;
    const char *catalog; /* NULL for the current one, with the merged view */
    /* False if no row with that name is needed, so that it is not fetched. May be NULL. */
    bool (*wants)(void *context, InformationName kind, const char *name);
    void *context;
} InformationRequest;

/* Takes NULL. */
bool information_is_schema(const char *database);
/* In order. */
TextList information_view_names(Arena *arena);
/* ERROR_NO_SUCH_TABLE. */
const InformationView *information_find_view(const char *name, Error *error);
ResultColumns information_columns(Arena *arena, const InformationView *view);
/* The column that holds that name; or NULL. */
const char *information_name_column(const InformationView *view, InformationName kind);
RowCollector *information_rows(const InformationRequest *request, const InformationView *view,
                               Error *error);
