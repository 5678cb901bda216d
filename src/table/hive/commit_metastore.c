#include "table/hive/commit_metastore.h"

#include "metastore/partition_name.h"
#include "table/hive/layout.h"
#include "table/hive/partition.h"
#include "table/hive/statistics.h"

#include <string.h>

static const char *name_of(const MetaSteps *steps, const TextList *values) {
    return partition_name_make(steps->call.arena, &steps->hive->table.definition->partition_keys,
                               values);
}

TextList hive_destination_names(const MetaSteps *steps) {
    TextList names = {0};
    bool tracked = steps->hive->keys.count > 0 && !steps->hive->untracked;
    for (size_t i = 0; tracked && i < steps->intent->destinations.count; i++) {
        vector_push(steps->call.arena, &names,
                    name_of(steps, &steps->intent->destinations.items[i].values));
    }
    return names;
}

static bool begins_with(const MetaColumns *all, const MetaColumns *first, bool by_name) {
    bool same = all->count >= first->count;
    for (size_t i = 0; same && i < first->count; i++) {
        same = (!by_name || name_equals(all->items[i].name, first->items[i].name)) &&
               name_equals(all->items[i].type, first->items[i].type);
    }
    return same;
}

static bool is_same_folder(Arena *arena, const char *a, const char *b) {
    Error ignored = {0};
    a = a ? path_normalise(arena, a, &ignored) : NULL;
    b = b ? path_normalise(arena, b, &ignored) : NULL;
    return a == b || (a && b && strcmp(a, b) == 0);
}

MetaTable *hive_refetch_table(MetaSteps *steps, Error *error) {
    const MetaTable *old = steps->hive->table.definition;
    MetaTable *table = NULL;
    if (!metastore_find_table(&steps->call, old->database, old->name, &table, error)) {
        return NULL;
    }
    if (!table || table->create_time != old->create_time ||
        !is_same_folder(steps->call.arena, table->storage.location, old->storage.location) ||
        !hive_storage_reads_alike(&table->storage, &old->storage)) {
        error_set(error, ERROR_DEFINITION_CHANGED,
                  "Table '%s' was changed or dropped while rows were written; run the statement "
                  "again",
                  steps->hive->table.name);
        return NULL;
    }
    return table;
}

bool hive_fetch_destinations(MetaSteps *steps, MetaPartition **definitions, Error *error) {
    TextList names = hive_destination_names(steps);
    MetaPartitions partitions = {0};
    if (names.count > 0 && !metastore_get_partitions(&steps->call, steps->hive->table.definition,
                                                     &names, &partitions, error)) {
        return false;
    }
    Map by_name = {0};
    for (size_t i = 0; i < partitions.count; i++) {
        MetaPartition *partition = &partitions.items[i];
        if (partition->values.count == steps->hive->keys.count) {
            map_put(steps->call.arena, &by_name, slice_of(name_of(steps, &partition->values)),
                    partition);
        }
    }
    for (size_t i = 0; i < names.count; i++) {
        definitions[i] = map_get(&by_name, slice_of(names.items[i]));
    }
    return true;
}

bool hive_check_appendable(const MetaSteps *steps, const MetaPartition *partition, Error *error) {
    const HiveTable *hive = steps->hive;
    const MetaStorage *own = &hive->table.definition->storage;
    const char *subject = arena_printf(steps->call.arena, "Partition '%s' of table '%s'",
                                       name_of(steps, &partition->values), hive->table.name);
    const HiveFormat *wanted = hive_format_of(hive, own, subject, error);
    const HiveFormat *format =
        wanted ? hive_format_of(hive, &partition->storage, subject, error) : NULL;
    if (!format) {
        return false;
    }
    MetaStorage widened = partition->storage;
    widened.columns = own->columns;
    const char *difference = NULL;
    if (format != wanted) {
        difference = "format";
    } else if (format->match == MATCH_BY_POSITION && !hive->provider) {
        difference = !begins_with(&own->columns, &partition->storage.columns, false)
                         ? "column types"
                     : !hive_storage_reads_alike(&widened, own) ? "row format"
                                                                : NULL;
    }
    return !difference ||
           fail(error, ERROR_NOT_SUPPORTED,
                "%s differs from its table in its %s, and Tarn does not support adding to it; "
                "rewrite it with INSERT OVERWRITE",
                subject, difference);
}

static bool alter_partitions(MetaSteps *steps, const MetaPartitions *changed, Error *error) {
    return changed->count == 0 ||
           metastore_alter_partitions(&steps->call, steps->hive->table.definition, changed, error);
}

bool hive_prepare_definitions(MetaSteps *steps, MetaTable *table, MetaPartition **definitions,
                              Error *error) {
    MetaPartitions changed = {0};
    for (size_t i = 0; i < steps->intent->destinations.count; i++) {
        MetaPartition *partition = definitions[i];
        if (!partition) {
            continue;
        }
        bool widens = !steps->intent->overwrite &&
                      !begins_with(&partition->storage.columns, &table->storage.columns, true);
        if (widens) {
            partition->storage.columns = table->storage.columns;
        }
        if (hive_forget_statistics(&partition->parameters) || widens) {
            vector_push(steps->call.arena, &changed, *partition);
        }
    }
    return alter_partitions(steps, &changed, error) &&
           (!hive_forget_statistics(&table->parameters) ||
            metastore_alter_table(&steps->call, table, error));
}

static void state_figures(Arena *arena, Properties *parameters,
                          const HiveDestination *destination) {
    HiveFigures figures = {.row_count = destination->row_count,
                           .file_count = destination->file_count,
                           .byte_count = destination->byte_count};
    hive_forget_statistics(parameters);
    hive_state_figures(arena, parameters, figures);
}

/* Whether the metastore now has every destination, at the folder that its files went to. */
static bool look_for_partitions(MetaSteps *steps, bool *registered, Error *error) {
    size_t count = steps->intent->destinations.count;
    MetaPartition **definitions = arena_array(steps->call.arena, MetaPartition *, count);
    if (!hive_fetch_destinations(steps, definitions, error)) {
        return false;
    }
    *registered = true;
    for (size_t i = 0; i < count; i++) {
        *registered = *registered && definitions[i] &&
                      is_same_folder(steps->call.arena, definitions[i]->storage.location,
                                     steps->intent->destinations.items[i].folder);
    }
    return true;
}

bool hive_register_partitions(MetaSteps *steps, bool *unknown, Error *error) {
    Arena *arena = steps->call.arena;
    MetaPartitions added = {0};
    for (size_t i = 0; i < steps->intent->destinations.count; i++) {
        const HiveDestination *destination = &steps->intent->destinations.items[i];
        if (destination->is_new) {
            MetaPartition partition =
                hive_new_partition(steps->hive, arena, destination->values, destination->folder);
            state_figures(arena, &partition.parameters, destination);
            vector_push(arena, &added, partition);
        }
    }
    const MetaTable *table = steps->hive->table.definition;
    if (added.count == 0 || metastore_add_partitions(&steps->call, table, &added, false, error)) {
        return true;
    }
    /* Another writer has just added some of them, usually at the same folders. */
    bool added_rest = error->code == ERROR_PARTITION_EXISTS &&
                      metastore_add_partitions(&steps->call, table, &added, true, error);
    if (!added_rest && !steps->call.in_doubt) {
        return false;
    }
    bool pending = !added_rest && steps->call.pending;
    bool registered = false;
    bool looked = look_for_partitions(steps, &registered, &(Error){0});
    *unknown = !registered && (pending || !looked);
    if (added_rest && !registered) {
        error_set(error, ERROR_DEFINITION_CHANGED,
                  "Another writer added partitions to table '%s' meanwhile",
                  steps->hive->table.name);
    }
    return registered;
}

static bool complete_partitions(MetaSteps *steps, Error *error) {
    const HiveIntent *intent = steps->intent;
    Arena *arena = steps->call.arena;
    bool any_old = false;
    for (size_t i = 0; i < intent->destinations.count; i++) {
        any_old = any_old || !intent->destinations.items[i].is_new;
    }
    MetaPartition **definitions = arena_array(arena, MetaPartition *, intent->destinations.count);
    if (any_old && !hive_fetch_destinations(steps, definitions, error)) {
        return false;
    }
    MetaPartitions changed = {0};
    for (size_t i = 0; i < intent->destinations.count; i++) {
        MetaPartition *partition = definitions[i];
        if (!partition || intent->destinations.items[i].is_new) {
            continue;
        }
        if (intent->overwrite) {
            const char *location = partition->storage.location;
            partition->storage = steps->hive->table.definition->storage;
            partition->storage.location = location;
        }
        state_figures(arena, &partition->parameters, &intent->destinations.items[i]);
        vector_push(arena, &changed, *partition);
    }
    return alter_partitions(steps, &changed, error);
}

bool hive_complete_definitions(MetaSteps *steps, Error *error) {
    const HiveIntent *intent = steps->intent;
    bool partitioned = steps->hive->keys.count > 0;
    if (partitioned && !complete_partitions(steps, error)) {
        return false;
    }
    if (partitioned && !intent->creates_table) {
        return true;
    }
    MetaTable *table = hive_refetch_table(steps, error);
    if (!table) {
        return false;
    }
    if (!partitioned) {
        state_figures(steps->call.arena, &table->parameters, &intent->destinations.items[0]);
    }
    properties_remove(&table->parameters, HIVE_UNFINISHED_KEY);
    return metastore_alter_table(&steps->call, table, error);
}
