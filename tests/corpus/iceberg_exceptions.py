"""The corpus's Iceberg tables and queries that are not compared, each with its reason."""

# They have neither field ids nor a name mapping. The value is what the refusal must name.
REFUSED_TABLES = {"airports_orc": "name mapping", "airports_parquet": "name mapping"}

# Patterns over "source: query".
IMPALA = {}
DUCKDB = {}
