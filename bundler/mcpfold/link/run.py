"""Only tests/test_build.py still imports this."""


class Run: ...
