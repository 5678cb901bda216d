"""Runs the program's client commands, on pipes or on a terminal."""

import os
import re
import select
import subprocess
import termios
import time
from pathlib import Path

from tests.bed.support import wait_until
from tests.bed.tarn import TARN

ENVIRONMENT = {
    "TERM": "xterm",
    "EDITRC": os.devnull,
    "LSAN_OPTIONS": f"suppressions={Path(__file__).with_name('leaks.supp')}:print_suppressions=0",
}


def run_tarn(*arguments, script=b"", code=0):
    """Returns standard output and standard error, once the exit code has been checked."""
    script = script.encode() if isinstance(script, str) else script
    result = subprocess.run(
        [TARN, *map(str, arguments)], input=script, capture_output=True, timeout=120
    )
    output, errors = result.stdout.decode(), result.stderr.decode()
    assert result.returncode == code and "Sanitizer" not in errors, output + errors
    return output, errors


class Terminal:
    """`tarn sql` on a pseudo-terminal that controls it, so that Ctrl-C is a real signal."""

    def __init__(self, history, *arguments):
        self.master, slave = os.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", TARN, "sql", *map(str, arguments)],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=os.environ | ENVIRONMENT | {"TARN_HISTORY": str(history)},
        )
        os.close(slave)
        self.unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def send(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, pattern):
        """Waits for the pattern, and returns all that was shown up to its end."""
        deadline = time.monotonic() + 60
        while not (match := re.search(pattern.encode(), self.unread)):
            left = deadline - time.monotonic()
            assert left > 0, f"no {pattern!r} in {self.unread!r}"
            if select.select([self.master], [], [], left)[0]:
                self.unread += os.read(self.master, 1 << 16)
        shown, self.unread = self.unread[: match.end()], self.unread[match.end() :]
        return shown.decode()

    def wait_for_prompt(self):
        """Until the editor is reading: it shows the prompt a moment before it takes the keys."""
        shown = self.expect(r"(tarn \[\S*\]|    -)> $")
        wait_until(lambda: not termios.tcgetattr(self.master)[3] & termios.ICANON, "the editor")
        return shown

    def enter(self, keys):
        """Types a line, and returns what is shown up to the next prompt."""
        self.send(keys + "\r")
        self.expect("\n")
        return self.wait_for_prompt()

    def leave(self):
        self.send("\x04")
        assert self.process.wait(60) == 0


def doctor_hops(output):
    """The result and the name of each hop that `tarn doctor` printed."""
    return re.findall(r"^  (ok|warning|FAILED) +(name lookup|\w+)", output, re.MULTILINE)
