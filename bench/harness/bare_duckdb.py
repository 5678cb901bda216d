"""The libduckdb.so that Tarn links, called directly: the baseline for Tarn's overhead."""

import ctypes
import subprocess
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_uint64, c_void_p

from tests.bed.support import REPOSITORY

# duckdb_result is six machine words, which only the library's functions read.
_Result = c_void_p * 6


def _load_library():
    root = subprocess.check_output([REPOSITORY / "scripts/fetch-duckdb"], text=True).strip()
    library = ctypes.CDLL(f"{root}/lib/libduckdb.so")
    library.duckdb_result_error.restype = c_char_p
    library.duckdb_row_count.restype = c_uint64
    library.duckdb_column_count.restype = c_uint64
    library.duckdb_value_varchar.restype = c_void_p
    library.duckdb_value_varchar.argtypes = [c_void_p, c_uint64, c_uint64]
    library.duckdb_free.argtypes = [c_void_p]
    return library


class BareDuckDb:
    """An in-memory database that caches Parquet footers, as Tarn does."""

    def __init__(self):
        self._library = _load_library()
        self._database = c_void_p()
        self._connection = c_void_p()
        if self._library.duckdb_open(None, byref(self._database)):
            raise RuntimeError("DuckDB did not open")
        if self._library.duckdb_connect(self._database, byref(self._connection)):
            raise RuntimeError("DuckDB gave no connection")
        self.execute("SET autoinstall_known_extensions = false")
        self.execute("SET parquet_metadata_cache = true")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._library.duckdb_disconnect(byref(self._connection))
        self._library.duckdb_close(byref(self._database))

    def execute(self, sql):
        """Computes the whole result, but spends no time on handing it to Python."""
        with self._query(sql) as result:
            return self._library.duckdb_row_count(result)

    def rows(self, sql):
        """The result as tuples of text, with None for NULL."""
        with self._query(sql) as result:
            columns = range(self._library.duckdb_column_count(result))
            rows = range(self._library.duckdb_row_count(result))
            return [tuple(self._text(result, column, row) for column in columns) for row in rows]

    def prepare(self, sql):
        """A function that runs the statement with one integer, and returns its count of rows."""
        library, statement = self._library, c_void_p()
        if library.duckdb_prepare(self._connection, sql.encode(), byref(statement)):
            raise RuntimeError(f"DuckDB did not prepare: {sql}")

        def run(number):
            result = _Result()
            library.duckdb_bind_int64(statement, c_uint64(1), ctypes.c_int64(number))
            library.duckdb_execute_prepared(statement, result)
            count = library.duckdb_row_count(result)
            library.duckdb_destroy_result(result)
            return count

        return run

    @contextmanager
    def _query(self, sql):
        result = _Result()
        try:
            if self._library.duckdb_query(self._connection, sql.encode(), result):
                raise RuntimeError(self._library.duckdb_result_error(result).decode())
            yield result
        finally:
            self._library.duckdb_destroy_result(result)

    def _text(self, result, column, row):
        pointer = self._library.duckdb_value_varchar(result, column, row)
        text = ctypes.string_at(pointer).decode() if pointer else None
        self._library.duckdb_free(pointer)
        return text
