"""MariaDB's C client. Like bare DuckDB, it completes a result without handing it to Python."""

import ctypes
from ctypes import c_char_p, c_uint, c_ulong, c_void_p

from tests.bed.support import LOOPBACK


class CClient:
    def __init__(self, port, database):
        self._library = library = ctypes.CDLL("libmariadb.so.3")
        library.mysql_init.restype = library.mysql_store_result.restype = c_void_p
        library.mysql_real_connect.restype = c_void_p
        library.mysql_error.restype = c_char_p
        self._handle = c_void_p(library.mysql_init(None))
        login = LOOPBACK.encode(), b"root", b"", database.encode(), c_uint(port), None, c_ulong(0)
        self._require(library.mysql_real_connect(self._handle, *login))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._library.mysql_close(self._handle)

    def execute(self, sql):
        self._require(self._library.mysql_query(self._handle, sql.encode()) == 0)
        result = c_void_p(self._library.mysql_store_result(self._handle))
        self._require(self._library.mysql_errno(self._handle) == 0)
        self._library.mysql_free_result(result)

    def _require(self, succeeded):
        if not succeeded:
            raise RuntimeError(self._library.mysql_error(self._handle).decode())
