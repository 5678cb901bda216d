/* SHOW PARTITIONS of a MaxCompute table, in a catalog or external. */
#include "command/external.h"

#include <string.h>

bool command_show_odps_partitions(Command *command, const Table *table, Error *error) {
    static const char *const heading[] = {"partition"};
    if (table->partition_columns.count == 0) {
        return fail(error, ERROR_NOT_PARTITIONED, "Table %s is not partitioned", table->name);
    }
    if (command->statement->show->partition.count > 0) {
        return fail(
            error, ERROR_NOT_SUPPORTED,
            "Tarn does not support SHOW PARTITIONS ... PARTITION (...) of MaxCompute tables");
    }
    Partitions partitions = {0};
    bool ok = table->methods->list_partitions(table, command->arena, &(TableRequest){0},
                                              &partitions, error) &&
              rows_begin_text(command->sink, command->arena, heading, COUNT_OF(heading), error);
    for (size_t i = 0; ok && i < partitions.count; i++) {
        char *name = arena_text(command->arena, partitions.items[i].handle);
        for (char *comma = name; (comma = strchr(comma, ','));) {
            *comma = '/';
        }
        Value value = value_text(name);
        ok = command->sink->row(command->sink, &value, error);
    }
    return ok;
}
