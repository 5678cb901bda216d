/* UPDATE, DELETE and MERGE: finds whether the table is local, and else changes an Iceberg one. */
#include "command/iceberg/run.h"
#include "command/names.h"
#include "command/query.h"
#include "metastore/hive_type.h"

static const Node *without_with(const Node *statement) {
    return statement->kind == NODE_WITH ? statement->with.child : statement;
}

static bool has_only_local_tables(const Node *node, void *session) {
    return node->kind == NODE_RELATION ? !is_external(session, node->relation.name)
                                       : node_each_child(node, has_only_local_tables, session);
}

/* `name->table` is NULL if a local table is changed. */
static bool find_lake_table(Command *command, TableName *name, Error *error) {
    const Node *statement = without_with(command->statement);
    const Node *from =
        statement->kind == NODE_MERGE ? statement->merge->target : statement->change->from;
    from = from->kind == NODE_RELATION_LIST && from->list.count == 1 ? from->list.items[0] : from;
    *name = (TableName){0};
    if (has_only_local_tables(from, command->session)) {
        return statement->kind != NODE_MERGE ||
               fail(error, ERROR_NOT_SUPPORTED,
                    "MERGE is supported only on Iceberg tables, named in their own catalog; on a "
                    "local table, use INSERT ... ON DUPLICATE KEY UPDATE");
    }
    if (from->kind == NODE_RELATION) {
        *name = from->relation.name;
        return true;
    }
    ObjectName target = {0};
    if (!bind_change_target(binder_create(command->session, command->arena, command->parameters),
                            command->statement, &target, error)) {
        return false;
    }
    if (!catalog_is_internal(target.catalog)) {
        *name = (TableName){target.catalog, target.database, target.table};
    }
    return true;
}

static bool is_serializable(const IcebergRun *run) {
    const char *verb = node_kind_name(without_with(run->lake->command->statement)->kind);
    const char *level = properties_get(
        &run->target->files.metadata->properties,
        arena_printf(run->arena, "write.%s.isolation-level", hive_name_fold(run->arena, verb)));
    return !level || !name_equals(level, "snapshot");
}

static bool change_rows(IcebergRun *run, Error *error) {
    Command *command = run->lake->command;
    LakeChange plan = {0};
    IcebergChange *change = bind_lake_change(run->binder, command->statement, &plan, error) &&
                                    iceberg_run_adopt(run, plan.target->lake.table, error)
                                ? iceberg_run_change(run, error)
                                : NULL;
    if (!change) {
        return false;
    }
    change->serializable = is_serializable(run);
    return engine_change_iceberg(run->binder, &plan, change, &command->outcome.affected_rows,
                                 error) &&
           (command->outcome.affected_rows == 0 ||
            iceberg_commit(run->target, iceberg_change_propose, change, error));
}

bool command_change_rows(Command *command, Error *error) {
    TableName name;
    LakeTarget lake;
    if (!find_lake_table(command, &name, error)) {
        return false;
    }
    return name.table ? lake_begin_change(command, name, &lake, error) &&
                            iceberg_run(&lake, change_rows, NULL, error)
                      : command_modify(command, error);
}

bool command_describe_change(Command *command, Error *error) {
    TableName name;
    if (!find_lake_table(command, &name, error)) {
        return false;
    }
    return name.table ? bind_lake_change(
                            binder_create(command->session, command->arena, command->parameters),
                            command->statement, &(LakeChange){0}, error)
                      : command_describe_modify(command, error);
}
