"""Runs each libFuzzer target: for TARN_FUZZ_SECONDS if that is set, else for some seeded inputs."""

import os
import re
import subprocess
import tempfile

import pytest

from tests.bed.tarn import TARN
from tests.fuzz.seeds import SEEDS

SECONDS = int(os.environ.get("TARN_FUZZ_SECONDS", 0))
LIMITS = ["-max_len=20000", "-timeout=20", "-rss_limit_mb=4096", "-malloc_limit_mb=2100"]
# Leaks are found at exit. To look after each input that added to a cache is a hundred times slower.
LIMITS += ["-detect_leaks=0"]
# Their seeds are the tests' strings, among them parts of statements and ones that must fail.
FROM_TESTS = ("mysql_dialect", "hiveql")


def fuzz(target, corpus, *options, **variables):
    """Returns how many inputs the target took. A finding is saved beside the program."""
    with tempfile.TemporaryDirectory() as folder:
        variables |= {"TARN_FUZZ_TARGET": target, "TARN_FUZZ_FOLDER": folder}
        saved = f"-artifact_prefix={TARN.parent}/{target}-"
        result = subprocess.run(
            [TARN.with_name("tarn-fuzz"), *LIMITS, saved, *options, corpus],
            env=os.environ | variables,
            capture_output=True,
            text=True,
            errors="replace",
        )
    assert result.returncode == 0, result.stderr[-8000:]
    print(*re.findall(r"^(?:refused: |#\d+\tDONE).*", result.stderr, re.MULTILINE)[-9:], sep="\n")
    return int(re.search(r"inputs taken: (\d+)", result.stderr)[1])


@pytest.mark.timeout(SECONDS + 600)
@pytest.mark.parametrize("target", SEEDS)
def test_no_input_harms_the_parser(target, tmp_path):
    seeds = set(SEEDS[target]())
    for number, seed in enumerate(sorted(seeds)):
        (tmp_path / str(number)).write_bytes(seed)
    taken = fuzz(target, tmp_path, "-runs=0", TARN_FUZZ_VERBOSE="1")
    assert taken >= len(seeds) * (0.5 if target in FROM_TESTS else 1) > 0
    length = (
        [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", f"-runs={len(seeds) + 1000}"]
    )
    fuzz(target, tmp_path, *length)
