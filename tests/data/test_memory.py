"""Data too large for the memory is refused, with its size, before it is made."""

import numpy as np
import pytest
from PIL import Image

import scratchdl as sd
from scratchdl.data import memory


def test_this_machine_has_no_room_for_terabytes():
    huge = np.broadcast_to(np.uint8(9), (10**9, 100, 100))
    with pytest.raises(ValueError, match=r"40,000\.0 GB"):
        sd.Dataset(huge)


def test_each_loader_refuses_and_its_remedy_works(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "free_bytes", lambda: 12_000_000)
    Image.new("RGB", (1000, 1000), "red").save(tmp_path / "1.png")
    with pytest.raises(ValueError, match=r"1000 x 1000 pixels would take 12 MB"):
        sd.load_folder(tmp_path)
    assert len(sd.load_folder(tmp_path, resize=64)) == 1
    with pytest.raises(ValueError, match="resize=256 would take 655 MB"):
        sd.load_mnist(sample=True, resize=256)
    (tmp_path / "wide.csv").write_text(("0," * 99 + "1\n") * 25_000)
    with pytest.raises(ValueError, match="The table would take 10 MB"):
        sd.load_csv(tmp_path / "wide.csv", header=None)
    assert len(sd.load_csv(tmp_path / "wide.csv", header=None, nrows=10)) == 10


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "CONTAINER_LIMIT", limit := tmp_path / "memory.max")
    limit.write_text("max\n")
    assert memory.free_bytes() > 1000
    limit.write_text("1000\n")
    assert memory.free_bytes() <= 1000
