import os
from pathlib import Path

import pytest

import scratchdl as sd


@pytest.fixture(scope="session")
def full_data():
    """The folder with both full data sets, for the tests that need them."""
    root = Path(os.environ["SCRATCHDL_DATA"]).resolve()
    if not all((root / name / "raw").is_dir() for name in ("MNIST", "FashionMNIST")):
        pytest.skip("needs the full data: set SCRATCHDL_DATA")
    return root


@pytest.fixture(scope="session")
def mnist():
    """The sample's training set and test set."""
    return sd.load_mnist(sample=True)
