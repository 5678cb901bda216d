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
    [PARAMETER_MAX_QUERIES] =
        {
            .name = "max_concurrent_queries",
            .default_value = "64",
            .info = "how many queries over tables run at once; 0 for no limit",
            .most = INT32_MAX,
        },
    [PARAMETER_MAX_USER_QUERIES] =
        {
            .name = "max_user_queries",
            .default_value = "0",
            .info = "how many of them one user runs at once; 0 for no limit",
            .most = INT32_MAX,
        },
    [PARAMETER_MAX_QUEUED] =
        {
            .name = "max_queued_queries",
            .default_value = "256",
            .info = "how many more wait their turn before one is refused",
            .most = INT32_MAX,
        },
    [PARAMETER_MAX_USER_CONNECTIONS] =
        {
            .name = "max_user_connections",
            .default_value = "0",
            .info = "connections of an account that has no limit of its own; 0 for no limit",
            .most = INT32_MAX,
        },
    [PARAMETER_SLOW_QUERY] =
        {
            .name = "slow_query_milliseconds",
            .default_value = "10000",
            .info = "statements that take this long are logged; 0 logs none",
            .most = INT32_MAX,
        },
    [PARAMETER_AUDIT] =
        {
            .name = "audit_log",
            .default_value = "1",
            .info = "1 records logins and statements in audit.log; 0 does not",
            .most = 1,
        },
    [PARAMETER_AUDIT_FILE_SIZE] =
        {
            .name = "audit_file_megabytes",
            .default_value = "100",
            .info = "the size at which audit.log is rotated; 0 for never",
            .most = INT32_MAX,
        },
    [PARAMETER_SPARK_URI] =
        {
            .name = "spark_thrift_uri",
            .default_value = "",
            .info = "the Spark Thrift Server that queries are offloaded to: thrift://host:port",
        },
    [PARAMETER_SPARK_CATALOG] =
        {
            .name = "spark_catalog_name",
            .default_value = "",
            .info = "the HMS catalog whose metastore that Spark shares",
        },
    [PARAMETER_SPARK_ICEBERG_CATALOG] =
        {
            .name = "spark_iceberg_catalog",
            .default_value = "spark_catalog",
            .info = "Spark's own name for its catalog of that metastore's Iceberg tables",
        },
    [PARAMETER_SPARK_OFFLOAD_BYTES] =
        {
            .name = "spark_offload_bytes",
            .default_value = "107374182400",
            .info = "execution_engine = 'auto' offloads a query whose pruned input is larger",
            .most = INT64_MAX,
        },
};

struct Parameters {
    pthread_mutex_t store_lock; /* keeps the stored and the cached values in one order */
    pthread_mutex_t lock;       /* guards the values */
    char *values[PARAMETER_COUNT];
    _Atomic int64_t numbers[PARAMETER_COUNT];
};

static void keep(Parameters *parameters, size_t parameter, const char *value) {
    int64_t number = 0;
    pthread_mutex_lock(&parameters->lock);
    free(parameters->values[parameter]);
    parameters->values[parameter] = memory_copy_text(value);
    parameters->numbers[parameter] = slice_to_integer(slice_of(value), &number) ? number : 0;
    pthread_mutex_unlock(&parameters->lock);
}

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
        keep(parameters, i, value ? value : definitions[i].default_value);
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

int64_t parameters_number(Parameters *parameters, Parameter parameter) {
    return parameters->numbers[parameter];
}

bool parameters_store(Parameters *parameters, DbConnection *connection, Parameter parameter,
                      const char *value, Error *error) {
    pthread_mutex_lock(&parameters->store_lock);
    bool stored = system_put(connection, definitions[parameter].name, value, error);
    if (stored) {
        keep(parameters, parameter, value);
    }
    pthread_mutex_unlock(&parameters->store_lock);
    return stored;
}
