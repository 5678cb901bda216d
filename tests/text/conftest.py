from functools import partial

import pytest

from tests.text.tables import FileTable


@pytest.fixture
def table_of(hms, lake, tmp_path):
    return partial(FileTable, hms, lake, tmp_path)
