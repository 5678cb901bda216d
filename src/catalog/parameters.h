/* System parameters: set by ALTER SYSTEM SET, and kept across restarts. Any thread may call. */
#pragma once

#include "catalog/instance.h"

typedef enum Parameter {
    PARAMETER_SYNC_TARGET,
    PARAMETER_SYNC_ADDRESS,
    PARAMETER_MAX_QUERIES,
    PARAMETER_MAX_USER_QUERIES,
    PARAMETER_MAX_QUEUED,
    PARAMETER_MAX_USER_CONNECTIONS,
    PARAMETER_SLOW_QUERY,
    PARAMETER_AUDIT,
    PARAMETER_AUDIT_FILE_SIZE,
    PARAMETER_SPARK_URI,
    PARAMETER_SPARK_CATALOG,
    PARAMETER_SPARK_ICEBERG_CATALOG,
    PARAMETER_SPARK_OFFLOAD_BYTES,
    PARAMETER_COUNT,
} Parameter;

typedef struct ParameterDefinition {
    const char *name;
    const char *default_value;
    const char *info;
    int64_t most; /* it is a number from 0 to this; 0 if it is text */
} ParameterDefinition;

Parameters *parameters_open(DbConnection *connection, Error *error);
/* Takes NULL. */
void parameters_close(Parameters *parameters);

const ParameterDefinition *parameter_definition(Parameter parameter);
/* A copy in the arena; never NULL. */
const char *parameters_get(Parameters *parameters, Arena *arena, Parameter parameter);
/* Of one that is a number; takes no lock. */
int64_t parameters_number(Parameters *parameters, Parameter parameter);
/* Stores the value durably. The module that a parameter belongs to checks the value first. */
MUST_USE bool parameters_store(Parameters *parameters, DbConnection *connection,
                               Parameter parameter, const char *value, Error *error);
