"""Starts or stops services for test runs to share, through TARN_TEST_SERVICES=FOLDER."""

import argparse

from tests.bed.services import down, up

actions = {"up": up, "down": down}
parser = argparse.ArgumentParser(prog="python -m tests.bed", description=__doc__)
parser.add_argument("action", choices=actions)
parser.add_argument("folder")
arguments = parser.parse_args()
actions[arguments.action](arguments.folder)
