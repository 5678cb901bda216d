/* Runs SQL on a Spark Thrift Server, over HiveServer2's protocol. Each run has a connection and a
 * session of its own, so any thread may call. Failures are ERROR_SPARK, ERROR_KERBEROS, or the
 * Cancel's; a run that fails or is cancelled cancels its Spark job. */
#pragma once

#include "algebra/rows.h"
#include "base/cancel.h"
#include "base/properties.h"

/* "thrift://host:port", or "jdbc:hive2://host:port", and for Kerberos ";principal=spark/_HOST@R".
 * Fails with ERROR_BAD_ARGUMENT. */
MUST_USE bool spark_check_uri(const char *uri, Error *error);

typedef struct SparkRun {
    const char *uri;
    /* A catalog's properties. With a principal in the URI, Tarn logs in with their PRINCIPAL,
     * KEYTAB and KRB5CONF. May be NULL. */
    const Properties *keys;
    Properties settings; /* Spark's, such as spark.sql.session.timeZone; no text is substituted */
    const char *sql;
    /* What the result holds; NULL for a statement whose rows are not wanted, such as INSERT.
     * Spark writes a TIMESTAMP as ambiguous local time and nested values as something short of
     * JSON, so select them as unix_micros(x) and as JSON text. A DATETIME is a TIMESTAMP_NTZ or
     * microseconds, and a TIME microseconds. A value that does not fit its type is an error. */
    const ResultColumns *columns;
    RowSink *sink; /* is begun once Spark has a result */
    const Cancel *cancel;
} SparkRun;

MUST_USE bool spark_run(const SparkRun *run, Error *error);
