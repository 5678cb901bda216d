"""The corpus's Iceberg tables and queries that are not compared, each with its reason."""

# The values of these two are what the refusal must say.
UNOPENED_TABLES = {
    # Its snapshot id does not fit the 64 bits that the specification gives one.
    "t": "too big integer",
}
# These are counted, but their rows are refused.
REFUSED_TABLES = {
    # They have neither field ids nor a name mapping.
    "airports_orc": "name mapping",
    "airports_parquet": "name mapping",
    # Their name mappings number the fields otherwise than their schemas do.
    "iceberg_migrated_complex_test": "struct_1_col",
    "iceberg_migrated_complex_test_orc": "struct_1_col",
}

# Patterns over "source: query".
IMPALA = {
    r"airports_|iceberg_migrated_complex_test": "a table that is refused, above",
    r"complextypestbl_iceberg_orc( t)?(\.|, ?| .*join )|_external\.(phone|favorites)"
    r"|resolution_test\w*\.(phone|favorites)": "Impala's paths to collections in FROM",
    r"_file_row_id|_file_last_updated|iceberg__|partition__spec__id": "Impala's virtual columns",
    r"rand\(\d": "Impala's own sequence of random numbers",
    r"to_timestamp\(": "a function of Impala's",
    r"timestamptz_part where .*(ts =|<=|and) '2021-10-31 02:15:00'": (
        "Impala compares local times, and this one occurs twice; Tarn compares instants"
    ),
    r"select id, v from functional_parquet.trino_variant order by id": (
        "the recorded text of a string is escaped a second time"
    ),
}
DUCKDB = {
    r"vfinal\.metadata\.json": "a table that is refused, above",
    r"version=3\.2": "the name mapping leaves out a required column, which is an error",
    r"filename\[|\bexclude\b|: describe |where role is": "DuckDB's own syntax",
    r"initial_default_in_struct": "DuckDB's text for binary values and floats inside a struct",
    r"partition_double.*= 3\.14": "the manifest records that value rounded to a float",
    r"partition_float.*= 1\.23": "in MySQL a FLOAT is compared as a double, and is not 1.23",
}
