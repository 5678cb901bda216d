/* Joins the layers: the catalog's instance learns the engine's functions, and is locked down. */
#include "cli/cli.h"
#include "command/publish/publish.h"
#include "engine/functions/register.h"

static void close_instance(void *instance) {
    instance_close(instance);
}

Instance *cli_open_instance(Arena *arena, const InstanceOptions *options, Error *error) {
    Instance *instance = instance_open(options, error);
    arena_defer(arena, close_instance, instance);
    bool ready = instance && engine_register_functions(instance->database, error) &&
                 db_lock_down(instance->database, error) && publisher_start(arena, instance, error);
    return ready ? instance : NULL;
}
