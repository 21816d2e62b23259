import signal

import pytest


@pytest.fixture(autouse=True)
def _ctrl_c_is_handed_back():
    yield
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
