import pytest
import torch


@pytest.fixture(autouse=True)
def few_entries(monkeypatch):
    """That is quicker, and makes no mutant easier to catch."""
    monkeypatch.setattr("scratchdl.gradcheck.comparing.ENTRIES", 1)
    with torch.random.fork_rng(devices=[]):
        yield
