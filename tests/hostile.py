"""Text that would do harm if it were taken for SQL, a path, a header or a line of a log."""

HOSTILE = [
    "o'clock",
    'say "hi" \\',
    "`; DROP TABLE t; --",
    "' OR '1'='1",
    "a\0b",
    "../../escaped",
    "/etc/passwd",
    "line\r\nX-Injected: yes",
    "%2F%00+ ?#&=",
    "${env:HOME} $1 %s",
    "*[a-z].",
]
