#include "catalog/parameters.h"

#include "base/memory.h"
#include "catalog/system.h"

#include <pthread.h>
#include <stdlib.h>

static const ParameterDefinition definitions[PARAMETER_COUNT] = {
    [PARAMETER_SYNC_TARGET] =
        {
            .name = "catalog_sync_target",
            .default_value = "",
            .info = "the HMS or TARN catalog that local DDL is synced to; empty turns sync off",
        },
    [PARAMETER_SYNC_ADDRESS] =
        {
            .name = "catalog_sync_address",
            .default_value = "",
            .info = "the host:port that placeholders send readers to; empty for the address that "
                    "the server listens on",
        },
};

struct Parameters {
    pthread_mutex_t store_lock; /* keeps the stored and the cached values in one order */
    pthread_mutex_t lock;       /* guards the values */
    char *values[PARAMETER_COUNT];
};

/* A parameter is the system fact of its name. */
Parameters *parameters_open(DbConnection *connection, Error *error) {
    Parameters *parameters = memory_allocate(sizeof *parameters);
    *parameters =
        (Parameters){.store_lock = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};
    Arena *arena = arena_create();
    bool loaded = true;
    for (size_t i = 0; loaded && i < PARAMETER_COUNT; i++) {
        const char *value = NULL;
        loaded = system_get(connection, arena, definitions[i].name, &value, error);
        parameters->values[i] = memory_copy_text(value ? value : definitions[i].default_value);
    }
    arena_destroy(arena);
    if (!loaded) {
        parameters_close(parameters);
        return NULL;
    }
    return parameters;
}

void parameters_close(Parameters *parameters) {
    for (size_t i = 0; parameters && i < PARAMETER_COUNT; i++) {
        free(parameters->values[i]);
    }
    free(parameters);
}

const ParameterDefinition *parameter_definition(Parameter parameter) {
    return &definitions[parameter];
}

const char *parameters_get(Parameters *parameters, Arena *arena, Parameter parameter) {
    pthread_mutex_lock(&parameters->lock);
    const char *value = arena_text(arena, parameters->values[parameter]);
    pthread_mutex_unlock(&parameters->lock);
    return value;
}

bool parameters_store(Parameters *parameters, DbConnection *connection, Parameter parameter,
                      const char *value, Error *error) {
    pthread_mutex_lock(&parameters->store_lock);
    bool stored = system_put(connection, definitions[parameter].name, value, error);
    if (stored) {
        pthread_mutex_lock(&parameters->lock);
        free(parameters->values[parameter]);
        parameters->values[parameter] = memory_copy_text(value);
        pthread_mutex_unlock(&parameters->lock);
    }
    pthread_mutex_unlock(&parameters->store_lock);
    return stored;
}
