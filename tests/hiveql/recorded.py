"""The cases of expressions.tsv."""

from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    expression: str
    type: str
    value: str = ""

    @property
    def shown(self):
        """Bytes are recorded in hexadecimal."""
        if self.type == "binary":
            return f"concat('0x', lower(hex({self.expression})))"
        return self.expression


CASES = [
    Case(*line.split("\t"))
    for line in Path(__file__).with_name("expressions.tsv").read_text().split("\n")[1:-1]
]
