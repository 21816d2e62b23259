"""examples/one_file_gpt.py, held to torch's own layers, autograd and AdamW."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from examples import one_file_gpt as one

SOURCE = Path(one.__file__).read_text("utf-8")


def by_torch(tokens, parameters, heads, blocks):
    """The same network, from none of the file's code."""
    rest = iter(parameters)

    def linear(X):
        return F.linear(X, next(rest), next(rest))

    def norm(X):
        return F.layer_norm(X, X.shape[-1:], next(rest), next(rest))

    X = F.embedding(tokens, next(rest)) + next(rest)[: tokens.shape[1]]
    for _ in range(blocks):
        Q, K, V = linear(norm(X)).unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(Q, K, V, is_causal=True)
        X = X + linear(mixed.transpose(1, 2).flatten(2))
        X = X + linear(F.gelu(linear(norm(X))))
    return linear(norm(X))


@pytest.mark.parametrize(("T", "heads"), [(7, 2), (4, 3), (1, 1)])
def test_the_loss_and_every_gradient_are_autograds(T, heads):
    generator = torch.Generator().manual_seed(T)
    gpt = one.make_gpt(k=5, context=7, d=12, heads=heads, blocks=2)
    ours = one.parameters(gpt)
    for theta in ours:  # scales of 1 and shifts of 0 would hide mistakes
        theta.data = 0.5 * torch.randn(theta.shape, generator=generator).double()
    X, y = torch.randint(5, (2, 3, T), generator=generator)

    Z, caches = gpt.forward(X)
    loss, delta = one.cross_entropy(Z, y)
    gpt.backward(delta, caches)

    theirs = [theta.clone().requires_grad_() for theta in ours]
    expected = F.cross_entropy(by_torch(X, theirs, heads, blocks=2).mT, y)
    assert loss == pytest.approx(expected.item())
    assert_close([theta.grad for theta in ours], torch.autograd.grad(expected, theirs))


def test_its_adamw_is_torchs():
    generator = torch.Generator().manual_seed(1)
    ours = torch.randn(6, generator=generator).double()
    theirs, m, v = ours.clone(), torch.zeros_like(ours), torch.zeros_like(ours)
    optimizer = torch.optim.AdamW(
        [theirs], 0.1, betas=(0.9, 0.99), weight_decay=one.WEIGHT_DECAY
    )
    for step in range(1, 6):
        ours.grad = theirs.grad = torch.randn(6, generator=generator).double()
        one.adamw(ours, m, v, step, lr=0.1)
        optimizer.step()
    assert_close(ours, theirs)


def test_it_imports_only_torch_and_the_standard_library():
    names = {
        getattr(node, "module", None) or alias.name
        for node in ast.walk(ast.parse(SOURCE))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    assert names - sys.stdlib_module_names == {"torch"}


def test_alone_in_a_folder_it_learns_a_text_and_writes_it(tmp_path):
    verse = "Ωμέγα 語🙂 fin.\n"
    (tmp_path / "gpt.py").write_text(SOURCE, "utf-8")
    (tmp_path / "text.txt").write_text(verse * 60, "utf-8-sig", newline="\r\n")
    done = subprocess.run(
        [sys.executable, "gpt.py", "text.txt", "--steps", "40"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},  # as a pipe on Windows has
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, done.stderr) == (0, "")
    first, last = map(float, re.findall(r"validation (\S+)", done.stdout))
    assert last < 0.2 < first
    assert done.stdout.count(verse) > 20


def run(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["gpt.py", *map(str, arguments)])
    with torch.random.fork_rng(devices=[]):
        one.main()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "too short. It needs 650 characters"),
        ("é".encode() * 649, "too short. It needs 650 characters"),
        (("café " * 200).encode("cp1252"), "Save it as plain text in UTF-8"),
        (("cafe " * 200).encode("utf-16"), "Save it as plain text in UTF-8"),
        (("cafe " * 200).encode("utf-16-le"), "Save it as plain text in UTF-8"),
    ],
    ids=["empty", "short", "cp1252", "utf-16", "utf-16-le"],
)
def test_a_bad_text_is_refused_by_name(monkeypatch, tmp_path, content, words):
    (tmp_path / "text.txt").write_bytes(content)
    with pytest.raises(SystemExit, match=rf"text\.txt .*{words}"):
        run(monkeypatch, tmp_path / "text.txt")


def test_a_missing_file_or_a_folder_is_refused_by_name(monkeypatch, tmp_path):
    with pytest.raises(SystemExit, match=r"Cannot read .*typo\.txt: No such file"):
        run(monkeypatch, tmp_path / "typo.txt")
    with pytest.raises(SystemExit, match=f"Cannot read .*{tmp_path.name}"):
        run(monkeypatch, tmp_path)


def test_no_steps_are_refused(monkeypatch, capsys):
    with pytest.raises(SystemExit):
        run(monkeypatch, "text.txt", "--steps", 0)
    assert "--steps must be 1 or more" in capsys.readouterr().err


def test_the_shortest_text_that_it_asks_for_is_enough(monkeypatch, tmp_path, capsys):
    (tmp_path / "text.txt").write_text("a" * 650)
    run(monkeypatch, tmp_path / "text.txt", "--steps", 1)
    assert capsys.readouterr().out.endswith("\n" + "a" * 500 + "\n")
