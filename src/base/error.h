/* Errors as a client sees them: a MySQL number and a message. */
#pragma once

#include "base/common.h"

/* Name, number, SQLSTATE. Numbers below 11000 are MySQL's. Clients rely on all of them. */
#define ERROR_CODES(X)                                                                             \
    X(DATABASE_EXISTS, 1007, "HY000")                                                              \
    X(DROP_MISSING_DATABASE, 1008, "HY000")                                                        \
    X(DATABASE_NOT_EMPTY, 1010, "HY000")                                                           \
    X(DISK_FULL, 1021, "HY000")                                                                    \
    X(IO, 1030, "HY000")                                                                           \
    X(READ_ONLY, 1036, "HY000")                                                                    \
    X(TOO_MANY_CONNECTIONS, 1040, "08004")                                                         \
    X(OUT_OF_MEMORY, 1041, "HY000")                                                                \
    X(BAD_HANDSHAKE, 1043, "08S01")                                                                \
    X(DATABASE_ACCESS_DENIED, 1044, "42000")                                                       \
    X(LOGIN_DENIED, 1045, "28000")                                                                 \
    X(NO_DATABASE_SELECTED, 1046, "3D000")                                                         \
    X(UNKNOWN_COMMAND, 1047, "08S01")                                                              \
    X(NULL_IN_NOT_NULL, 1048, "23000")                                                             \
    X(UNKNOWN_DATABASE, 1049, "42000")                                                             \
    X(TABLE_EXISTS, 1050, "42S01")                                                                 \
    X(UNKNOWN_TABLE, 1051, "42S02")                                                                \
    X(AMBIGUOUS_COLUMN, 1052, "23000")                                                             \
    X(SHUTTING_DOWN, 1053, "08S01")                                                                \
    X(UNKNOWN_COLUMN, 1054, "42S22")                                                               \
    X(NOT_IN_GROUP_BY, 1055, "42000")                                                              \
    X(BAD_GROUP_KEY, 1056, "42000")                                                                \
    X(NAME_TOO_LONG, 1059, "42000")                                                                \
    X(DUPLICATE_COLUMN, 1060, "42S21")                                                             \
    X(DUPLICATE_KEY_NAME, 1061, "42000")                                                           \
    X(DUPLICATE_ENTRY, 1062, "23000")                                                              \
    X(BAD_COLUMN_SPECIFIER, 1063, "42000")                                                         \
    X(SYNTAX, 1064, "42000")                                                                       \
    X(EMPTY_QUERY, 1065, "42000")                                                                  \
    X(DUPLICATE_ALIAS, 1066, "42000")                                                              \
    X(INVALID_DEFAULT, 1067, "42000")                                                              \
    X(MULTIPLE_PRIMARY_KEYS, 1068, "42000")                                                        \
    X(TOO_MANY_KEYS, 1069, "42000")                                                                \
    X(TOO_MANY_KEY_PARTS, 1070, "42000")                                                           \
    X(MISSING_KEY_COLUMN, 1072, "42000")                                                           \
    X(COLUMN_TOO_LONG, 1074, "42000")                                                              \
    X(BAD_AUTO_INCREMENT, 1075, "42000")                                                           \
    X(BAD_FIELD_SEPARATOR, 1083, "42000")                                                          \
    X(FILE_EXISTS, 1086, "HY000")                                                                  \
    X(BAD_KEY_PREFIX, 1089, "HY000")                                                               \
    X(CANNOT_DROP_ALL_COLUMNS, 1090, "42000")                                                      \
    X(CANNOT_DROP, 1091, "42000")                                                                  \
    X(UNKNOWN_CONNECTION, 1094, "HY000")                                                           \
    X(KILL_DENIED, 1095, "HY000")                                                                  \
    X(NO_TABLES_USED, 1096, "HY000")                                                               \
    X(BAD_DATABASE_NAME, 1102, "42000")                                                            \
    X(BAD_TABLE_NAME, 1103, "42000")                                                               \
    X(TOO_BIG_SELECT, 1104, "42000")                                                               \
    X(INTERNAL, 1105, "HY000")                                                                     \
    X(COLUMN_SPECIFIED_TWICE, 1110, "42000")                                                       \
    X(BAD_AGGREGATE_USE, 1111, "HY000")                                                            \
    X(NO_COLUMNS, 1113, "42000")                                                                   \
    X(UNKNOWN_CHARACTER_SET, 1115, "42000")                                                        \
    X(TOO_MANY_TABLES, 1116, "HY000")                                                              \
    X(TOO_MANY_COLUMNS, 1117, "HY000")                                                             \
    X(VALUE_COUNT, 1136, "21S01")                                                                  \
    X(INVALID_NULL, 1138, "22004")                                                                 \
    X(BAD_REGEXP, 1139, "42000")                                                                   \
    X(MIXED_AGGREGATE, 1140, "42000")                                                              \
    X(NO_SUCH_GRANT, 1141, "42000")                                                                \
    X(TABLE_ACCESS_DENIED, 1142, "42000")                                                          \
    X(BAD_GRANT_LEVEL, 1144, "42000")                                                              \
    X(NO_SUCH_TABLE, 1146, "42S02")                                                                \
    X(PACKET_TOO_LARGE, 1153, "08S01")                                                             \
    X(CONNECTION_LOST, 1158, "08S01")                                                              \
    X(BAD_COLUMN_NAME, 1166, "42000")                                                              \
    X(NULL_IN_PRIMARY_KEY, 1171, "42000")                                                          \
    X(UNKNOWN_KEY, 1176, "42000")                                                                  \
    X(UNKNOWN_VARIABLE, 1193, "HY000")                                                             \
    X(TOO_MANY_USER_CONNECTIONS, 1203, "42000")                                                    \
    X(LOCK_TIMEOUT, 1205, "HY000")                                                                 \
    X(BAD_ARGUMENT, 1210, "HY000")                                                                 \
    X(CONFLICT, 1213, "40001")                                                                     \
    X(WRONG_USAGE, 1221, "HY000")                                                                  \
    X(COLUMN_COUNT_DIFFERS, 1222, "21000")                                                         \
    X(USER_LIMIT, 1226, "42000")                                                                   \
    X(PRIVILEGE_NEEDED, 1227, "42000")                                                             \
    X(SESSION_VARIABLE, 1228, "HY000")                                                             \
    X(GLOBAL_VARIABLE, 1229, "HY000")                                                              \
    X(BAD_VARIABLE_VALUE, 1231, "42000")                                                           \
    X(BAD_VARIABLE_TYPE, 1232, "42000")                                                            \
    X(NOT_SUPPORTED, 1235, "42000")                                                                \
    X(READ_ONLY_VARIABLE, 1238, "HY000")                                                           \
    X(OPERAND_COLUMNS, 1241, "21000")                                                              \
    X(SUBQUERY_ROWS, 1242, "21000")                                                                \
    X(UNKNOWN_STATEMENT, 1243, "HY000")                                                            \
    X(DERIVED_NEEDS_ALIAS, 1248, "42000")                                                          \
    X(TOO_FEW_FIELDS, 1261, "01000")                                                               \
    X(TOO_MANY_FIELDS, 1262, "01000")                                                              \
    X(OUT_OF_RANGE_FOR_COLUMN, 1264, "22003")                                                      \
    X(DATA_TRUNCATED, 1265, "01000")                                                               \
    X(COLLATION_MIX, 1267, "HY000")                                                                \
    X(UNKNOWN_COLLATION, 1273, "HY000")                                                            \
    X(BAD_KEY_NAME, 1280, "42000")                                                                 \
    X(NOT_UPDATABLE, 1288, "HY000")                                                                \
    X(OPTION_PREVENTS, 1290, "HY000")                                                              \
    X(DUPLICATE_MEMBER, 1291, "HY000")                                                             \
    X(INCORRECT_VALUE, 1292, "22007")                                                              \
    X(INVALID_ON_UPDATE, 1294, "HY000")                                                            \
    X(UNKNOWN_TIME_ZONE, 1298, "HY000")                                                            \
    X(INVALID_CHARACTERS, 1300, "HY000")                                                           \
    X(RESULT_TOO_LARGE, 1301, "HY000")                                                             \
    X(FUNCTION_EXISTS, 1304, "42000")                                                              \
    X(UNKNOWN_FUNCTION, 1305, "42000")                                                             \
    X(INTERRUPTED, 1317, "70100")                                                                  \
    X(WRONG_OBJECT, 1347, "HY000")                                                                 \
    X(COLUMN_LIST_COUNT, 1353, "HY000")                                                            \
    X(INVALID_VIEW, 1356, "HY000")                                                                 \
    X(NO_DEFAULT, 1364, "HY000")                                                                   \
    X(DIVISION_BY_ZERO, 1365, "22012")                                                             \
    X(INCORRECT_VALUE_FOR_COLUMN, 1366, "HY000")                                                   \
    X(TOO_MANY_PARAMETERS, 1390, "HY000")                                                          \
    X(USER_OPERATION_FAILED, 1396, "HY000")                                                        \
    X(DATA_TOO_LONG, 1406, "22001")                                                                \
    X(BAD_FUNCTION_VALUE, 1411, "HY000")                                                           \
    X(DEFINITION_CHANGED, 1412, "HY000")                                                           \
    X(NO_OPEN_CURSOR, 1421, "HY000")                                                               \
    X(SCALE_TOO_BIG, 1425, "42000")                                                                \
    X(PRECISION_TOO_BIG, 1426, "42000")                                                            \
    X(SCALE_OVER_PRECISION, 1427, "42000")                                                         \
    X(TOO_DEEP, 1436, "HY000")                                                                     \
    X(TOO_MANY_STATEMENTS, 1461, "42000")                                                          \
    X(VIEW_RECURSION, 1462, "HY000")                                                               \
    X(NOT_PARTITIONED, 1505, "HY000")                                                              \
    X(PARTITION_EXISTS, 1517, "HY000")                                                             \
    X(INCORRECT_LITERAL, 1525, "HY000")                                                            \
    X(IN_TRANSACTION, 1568, "25001")                                                               \
    X(ARGUMENT_COUNT, 1582, "42000")                                                               \
    X(COMMENT_TOO_LONG, 1629, "HY000")                                                             \
    X(OUT_OF_RANGE, 1690, "22003")                                                                 \
    X(UNKNOWN_PARTITION, 1735, "HY000")                                                            \
    X(READ_ONLY_TRANSACTION, 1792, "25006")                                                        \
    X(MALFORMED_PACKET, 1835, "HY000")                                                             \
    X(TIMEOUT, 3024, "HY000")                                                                      \
    X(ORDER_NOT_IN_DISTINCT, 3065, "HY000")                                                        \
    X(TRANSACTION_ROLLED_BACK, 3101, "40000")                                                      \
    X(ACCOUNT_LOCKED, 3118, "HY000")                                                               \
    X(INVALID_JSON, 3140, "22032")                                                                 \
    X(INSECURE_TRANSPORT, 3159, "HY000")                                                           \
    X(UNKNOWN_ROLE, 3523, "HY000")                                                                 \
    X(ROLE_NOT_GRANTED, 3530, "HY000")                                                             \
    X(BAD_RECURSIVE_CTE, 3573, "HY000")                                                            \
    X(UNKNOWN_WINDOW, 3579, "HY000")                                                               \
    X(BAD_WINDOW_FRAME, 3586, "HY000")                                                             \
    X(BAD_WINDOW_USE, 3593, "HY000")                                                               \
    X(RECURSION_LIMIT, 3636, "HY000")                                                              \
    X(LOCAL_FILES_DISABLED, 3948, "42000")                                                         \
    X(UNREADABLE_FILE, 11018, "HY000")                                                             \
    X(HDFS_CONNECT, 11019, "HY000")                                                                \
    X(HDFS_PERMISSION, 11031, "HY000")                                                             \
    X(HDFS_MISSING_PATH, 11032, "HY000")                                                           \
    X(HDFS_AUTHENTICATION, 11036, "HY000")                                                         \
    X(FILE_TYPE_MISMATCH, 11047, "HY000")                                                          \
    X(ODPS, 11050, "HY000")                                                                        \
    X(ODPS_TYPE_MISMATCH, 11051, "HY000")                                                          \
    X(CATALOG_EXISTS, 11079, "HY000")                                                              \
    X(UNKNOWN_CATALOG, 11080, "HY000")                                                             \
    X(INTERNAL_CATALOG, 11082, "HY000")                                                            \
    X(CATALOG_ACCESS_DENIED, 11083, "HY000")                                                       \
    X(LOCATION_ACCESS_DENIED, 11090, "HY000")                                                      \
    X(LOCATION_EXISTS, 11091, "HY000")                                                             \
    X(UNKNOWN_LOCATION, 11092, "HY000")                                                            \
    X(KERBEROS, 11100, "HY000")                                                                    \
    X(METASTORE, 11101, "HY000")                                                                   \
    X(OBJECT_CONNECT, 11110, "HY000")                                                              \
    X(OBJECT_AUTHENTICATION, 11111, "HY000")                                                       \
    X(OBJECT_PERMISSION, 11112, "HY000")                                                           \
    X(OBJECT_STORE, 11113, "HY000")                                                                \
    X(SPARK, 11130, "HY000")                                                                       \
    X(UNKNOWN_SNAPSHOT, 11121, "HY000")

typedef enum ErrorCode {
    ERROR_NONE = 0,
#define X(name, number, state) ERROR_##name = (number),
    ERROR_CODES(X)
#undef X
} ErrorCode;

enum {
    ERROR_MESSAGE_SIZE = 1024
};

/* A plain value: declare it `= {0}`, copy it freely. */
typedef struct Error {
    ErrorCode code;
    char message[ERROR_MESSAGE_SIZE];
} Error;

/* The arguments may include error->message itself. */
void error_set(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3, 4);

/* Puts "<context>: " before the message and keeps the code. */
void error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

const char *error_sqlstate(ErrorCode code);

/* `return fail(error, ERROR_X, "...")`. A macro, so that analysers see the false. */
#define fail(error, ...) (error_set((error), __VA_ARGS__), false)
