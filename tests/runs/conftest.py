import signal

import pytest


@pytest.fixture(autouse=True)
def _ctrl_c_interrupts():
    """A shell makes its background jobs ignore it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
