#include "table/odps/tunnel.h"

#include "table/odps/values.h"

OdpsRequest tunnel_request(const OdpsTable *table, Arena *arena, const char *partition) {
    OdpsRequest request = {
        .to_tunnel = true,
        .path = name_equals(table->schema, ODPS_DEFAULT_SCHEMA)
                    ? arena_printf(arena, "/tables/%s", table->name)
                    : arena_printf(arena, "/schemas/%s/tables/%s", table->schema, table->name),
        .cancel = storage_cancel(table->table.context.files.access),
    };
    if (*partition) {
        properties_set(arena, &request.query, "partition", partition);
    }
    return request;
}

const json_t *tunnel_call(const OdpsTable *table, Arena *arena, const OdpsRequest *request,
                          Error *error) {
    OdpsReply reply = {0};
    return odps_send(table->client, arena, request, &reply, error)
               ? odps_parse_json(arena, reply.http.body, error)
               : NULL;
}

bool tunnel_status_is(const json_t *session, const char *status) {
    const char *found = json_string_value(json_object_get(session, "Status"));
    return found && name_equals(found, status);
}

const char *tunnel_label(const OdpsTable *table, Arena *arena, const char *partition) {
    return *partition ? arena_printf(arena, "%s (%s)", table->table.name, partition)
                      : table->table.name;
}

bool tunnel_find_source(Arena *arena, const MetaColumns *sources, const OdpsColumn *column,
                        size_t *place, Type *type, Error *error) {
    for (*place = 0; *place < sources->count; ++*place) {
        if (name_equals(sources->items[*place].name, column->source)) {
            *type = odps_type_parse(arena, sources->items[*place].type);
            return odps_check_types(column, *type, error);
        }
    }
    return fail(error, ERROR_ODPS_TYPE_MISMATCH,
                "Column '%s' stands for '%s', which MaxCompute's table no longer has; define the "
                "table again",
                column->field.name, column->source);
}
