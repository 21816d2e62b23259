import os
from pathlib import Path

import pytest

import scratchdl as sd


@pytest.fixture(scope="session")
def full_data():
    """The folder with the full data. A test that needs it must be marked slow."""
    root = Path(os.environ["SCRATCHDL_DATA"]).resolve()
    names = "MNIST/raw", "FashionMNIST/raw", "TinyShakespeare"
    if not all((root / name).is_dir() for name in names):
        pytest.skip("needs the full data: set SCRATCHDL_DATA")
    return root


@pytest.fixture(scope="session")
def mnist():
    """The sample's training set and test set."""
    return sd.load_mnist(sample=True)
