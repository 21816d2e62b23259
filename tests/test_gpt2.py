"""examples/gpt2.py, held to Hugging Face's own DistilGPT2."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from examples import gpt2

TEXT = "The cat sat on the mat, and the dog sat on the cat."  # with repeated tokens


@pytest.fixture(scope="module")
def downloaded():
    try:
        return gpt2.download()
    except SystemExit as reason:
        pytest.skip(str(reason))  # which in CI is a failure


@pytest.mark.slow
def test_the_logits_the_gradients_and_the_text_are_hugging_faces(downloaded):
    published, tokenizer = downloaded
    model = gpt2.from_published(published)
    tokens = torch.tensor([tokenizer.encode(TEXT)])
    X, y = tokens[:, :-1], tokens[:, 1:]

    logits = published(X).logits
    assert_close(model.logits(X), logits, rtol=0, atol=1e-3)

    F.cross_entropy(logits[0], y[0]).backward()
    model.backprop(X, y)
    theirs = {p.data_ptr(): (name, p) for name, p in published.named_parameters()}
    for ours in model.parameters():
        name, twin = theirs.pop(ours.data_ptr())
        expected = twin.grad if ours.stride() == twin.stride() else twin.grad.T
        error = (ours.grad - expected).abs().max() / expected.abs().max()
        assert error < 1e-3, name
        ours.grad = twin.grad = None
    assert not theirs

    written = gpt2.sample(model, X[0], 3, context=8, seed=1)
    assert len(written) == X.shape[1] + 3 and written[:-3].equal(X[0])
    with torch.no_grad():
        likeliest = published(written[None, -9:-1]).logits[0, -1].topk(40).indices
    assert written[-1] in likeliest


@pytest.mark.slow
def test_offline_it_says_what_it_needs(tmp_path):
    pytest.importorskip("transformers")
    empty = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, gpt2.__file__],
        env=os.environ | empty | {"HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "The first run needs the internet" in result.stderr


def test_without_the_library_it_gives_a_command_that_needs_no_clone(monkeypatch):
    root = Path(gpt2.__file__).parents[1]
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    (requirement,) = project["optional-dependencies"]["gpt2"]
    command = f'pip install "{requirement}"'
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(SystemExit, match=re.escape(command)):
        gpt2.download()
    assert command in (root / "docs/tutorials/small-gpt.py").read_text("utf-8")
