/* SQL types: MySQL's, and the lake's nested ones. A Type is a small value; what it points to
 * lives in an arena and is never changed. */
#pragma once

#include "base/buffer.h"

/* The comments give each kind's form in DuckDB, where the name does not. */
typedef enum TypeKind {
    TYPE_NULL,    /* of a bare NULL; INTEGER */
    TYPE_BOOLEAN, /* of predicates and lake columns; a local BOOLEAN is tinyint(1), as in MySQL */
    TYPE_TINYINT, /* the integers have DuckDB's unsigned twins when `is_unsigned` */
    TYPE_SMALLINT,
    TYPE_MEDIUMINT, /* INTEGER */
    TYPE_INT,
    TYPE_BIGINT,
    TYPE_YEAR, /* SMALLINT */
    TYPE_BIT,  /* UBIGINT */
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_DECIMAL,
    TYPE_DATE,
    TYPE_TIME,      /* BIGINT microseconds, because MySQL's run from -838 to 838 hours */
    TYPE_DATETIME,  /* a wall-clock time; TIMESTAMP */
    TYPE_TIMESTAMP, /* an instant, shown in the connection's zone; TIMESTAMPTZ */
    TYPE_CHAR,      /* from here to TYPE_JSON: VARCHAR, always valid UTF-8 */
    TYPE_VARCHAR,
    TYPE_TEXT,
    TYPE_ENUM,
    TYPE_SET,
    TYPE_UUID, /* in its 36-character form */
    TYPE_JSON,
    TYPE_BINARY, /* these three: BLOB */
    TYPE_VARBINARY,
    TYPE_BLOB,
    TYPE_ARRAY,   /* one field; LIST */
    TYPE_MAP,     /* two fields, key and value */
    TYPE_STRUCT,  /* fields keep their names */
    TYPE_VARIANT, /* VARCHAR, holding JSON */
    TYPE_UNSUPPORTED,
} TypeKind;

typedef enum Collation {
    COLLATION_BINARY,        /* utf8mb4_0900_bin */
    COLLATION_IGNORING_CASE, /* any _ci collation */
} Collation;

enum {
    DECIMAL_MAX_PRECISION = 38,
    TIME_MAX_SCALE = 6,
    TINYTEXT_LENGTH = 255,
    TEXT_LENGTH = 65535,
    MEDIUMTEXT_LENGTH = 16777215,
};
#define LONGTEXT_LENGTH UINT32_MAX

typedef struct Field Field;
typedef VECTOR(Field) Fields;

typedef struct Type {
    TypeKind kind;
    Collation collation;
    bool is_unsigned;
    uint8_t precision; /* DECIMAL's digits */
    uint8_t scale;     /* digits after the point, in DECIMAL and the times */
    /* Characters of CHAR and VARCHAR, bytes of TEXT and the binary kinds, bits of BIT, and an
     * integer's display width (0 if none was given). */
    uint32_t length;
    union {
        Fields fields;    /* ARRAY, MAP, STRUCT */
        TextList members; /* ENUM, SET */
        const char *name; /* UNSUPPORTED: as its source spells it */
    };
} Type;

/* A table's column, or a part of a nested type. */
struct Field {
    const char *name;
    Type type;
    int32_t id; /* Iceberg's field id, or 0 */
    bool required;
    const char *comment; /* or NULL */
};

/* With the usual parameters: mediumtext, mediumblob, and times without a fraction. */
Type type_of(TypeKind kind);
Type type_unsigned(TypeKind kind);
Type type_decimal(int precision, int scale);
/* A text, binary or BIT kind. */
Type type_sized(TypeKind kind, uint32_t length);
/* TIME, DATETIME or TIMESTAMP. */
Type type_temporal(TypeKind kind, int scale);
Type type_array(Arena *arena, Type element);
Type type_map(Arena *arena, Type key, Type value);
Type type_copy(Arena *arena, Type type);

bool type_is_integer(Type type);  /* TINYINT to BIGINT */
bool type_is_floating(Type type); /* FLOAT, DOUBLE */
bool type_is_numeric(Type type);  /* BOOLEAN to DECIMAL */
bool type_is_temporal(Type type); /* DATE to TIMESTAMP */
bool type_is_text(Type type);     /* CHAR to JSON */
bool type_is_binary(Type type);   /* BINARY to BLOB */
bool type_is_nested(Type type);   /* ARRAY, MAP, STRUCT */
/* False if it, or anything nested in it, is TYPE_UNSUPPORTED. */
bool type_is_supported(Type type);
/* Field names compare without case; ids, comments and `required` do not count. */
bool type_equals(Type a, Type b);
/* The least and greatest value of an integer type. */
void type_integer_range(Type type, Int128 *least, Int128 *greatest);

/* As DESC shows it: "int unsigned", "decimal(10,2)"; the nested kinds as "json". */
void type_append_name(Buffer *buffer, Type type);
const char *type_name(Arena *arena, Type type);

/* By name, without case. NULL if absent. */
const Field *fields_find(const Fields *fields, const char *name);
Fields fields_copy(Arena *arena, const Fields *fields);
