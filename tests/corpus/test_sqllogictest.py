"""SQLite's sqllogictest: every file in $CORPUS/sqllogictest."""

import os
from pathlib import Path

import pytest

from tests.corpus.sqllogictest import read_records, run_record

FILES = sorted(Path(os.environ["CORPUS"], "sqllogictest").rglob("*.test"))

# File name -> line of the record -> why Tarn's answer differs from the recorded one.
KNOWN_MISSES = {}


def test_the_corpus_has_files():
    assert FILES


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_file(db, path):
    # The answers were recorded before ONLY_FULL_GROUP_BY became MySQL's default.
    db.execute("SET sql_mode = ''")
    records = list(read_records(path))
    misses = {}
    for record in records:
        if problem := run_record(db, record):
            misses[record.line] = f"{path.name}:{record.line}: {record.sql}\n    {problem}"
    print(f"{path.name}: {len(records) - len(misses)} of {len(records)} records pass")

    known = KNOWN_MISSES.get(path.name, {})
    unexplained = [text for line, text in misses.items() if line not in known]
    assert not unexplained, f"{len(unexplained)} misses:\n" + "\n".join(unexplained[:20])
    assert misses.keys() == known.keys(), "a listed miss now passes"
    assert len(misses) <= len(records) / 100
