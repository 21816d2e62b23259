import gzip
import random

import pytest
import torch
from torchvision import datasets, transforms

import scratchdl as sd

IMAGES = "train-images-idx3-ubyte"
BOTH = [(sd.load_mnist, datasets.MNIST), (sd.load_fashion_mnist, datasets.FashionMNIST)]


def snapshot(folder):
    return {p: p.is_file() and p.read_bytes() for p in folder.rglob("*")}


@pytest.mark.parametrize(
    "layout",
    [
        "MNIST/raw/{name}",
        "MNIST/raw/{name}.gz",
        "MNIST/raw/{dot}",
        "MNIST/raw/{dot}.gz",
        "MNIST/raw/{name}/{name}",
        "MNIST/raw/{name}/{dot}",
        "MNIST/{name}.gz",
        "{name}/{name}",
    ],
)
def test_every_layout_loads_alike_and_is_left_alone(
    tiny, write_files, tmp_path, layout
):
    write_files(tiny["MNIST"], layout)
    before = snapshot(tmp_path)
    train_set, test_set = sd.load_mnist(tmp_path)
    pixels = (train_set.images * 255).round().byte().numpy().tobytes()
    assert pixels == tiny["MNIST"][IMAGES][16:] and len(test_set) == 8
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content[:1000], "truncated: it has 1,000 of 15,696 bytes"),
        (lambda content: b"", "truncated"),
        (lambda content: gzip.compress(content)[:-100], "truncated"),
        (lambda content: gzip.compress(content)[:-8] + bytes(8), "damaged archive"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "checksum"),
        (lambda content: b"<!DOCTYPE html><p>Log in</p>", "HTML page"),
    ],
)
def test_a_bad_file_is_named_and_kept(tiny, write_files, tmp_path, spoil, cause):
    write_files(tiny["MNIST"] | {IMAGES: spoil(tiny["MNIST"][IMAGES])})
    before = snapshot(tmp_path)
    with pytest.raises(sd.DataError, match=f"{IMAGES} .*{cause}"):
        sd.load_mnist(tmp_path)
    assert snapshot(tmp_path) == before


def test_an_archive_spoilt_anywhere_is_named(tiny, write_files, tmp_path):
    archive = gzip.compress(tiny["MNIST"][IMAGES])
    header = 10  # some of these bytes, such as the time, may be anything
    places = random.Random(1).sample(range(header, len(archive)), 30)
    for place in [header, len(archive) - 1, *places]:
        before, after = archive[:place], archive[place + 1 :]
        for spoilt in before, before + bytes([archive[place] ^ 0xFF]) + after:
            write_files(tiny["MNIST"] | {IMAGES: spoilt})
            with pytest.raises(sd.DataError, match=f"{IMAGES} .*(truncated|damaged)"):
                sd.load_mnist(tmp_path)


def test_a_sound_archive_stands_in_for_a_truncated_copy(tiny, write_files, tmp_path):
    write_files(tiny["MNIST"], "MNIST/raw/{name}.gz")
    write_files({IMAGES: tiny["MNIST"][IMAGES][:1000]})
    with pytest.warns(UserWarning, match="truncated"):
        assert len(sd.load_mnist(tmp_path)[0]) == 20


def test_mnist_in_the_fashion_folder_is_named(tiny, write_files, tmp_path):
    write_files(tiny["MNIST"], "FashionMNIST/raw/{name}.gz")
    with pytest.raises(sd.DataError, match=r"holds MNIST's .*, not Fashion-MNIST's"):
        sd.load_fashion_mnist(tmp_path)


def test_settings_choose_the_data(tiny, write_files, tmp_path, monkeypatch):
    write_files(tiny["MNIST"])
    monkeypatch.setenv("SCRATCHDL_DATA", str(tmp_path))
    assert len(sd.load_mnist()[0]) == 20
    monkeypatch.setenv("SCRATCHDL_SAMPLE", "1")
    assert len(sd.load_mnist()[0]) == 2000
    assert len(sd.load_mnist(sample=False)[0]) == 20


@pytest.mark.parametrize("size", [14, (40, 32)])
def test_resize_matches_torchvision(mnist, size):
    steps = transforms.ToPILImage(), transforms.Resize(size), transforms.ToTensor()
    expected = torch.stack([transforms.Compose(steps)(x) for x in mnist[1].images[:20]])
    resized = sd.load_mnist(sample=True, resize=size)[1].images[:20]
    torch.testing.assert_close(resized, expected, atol=1.01 / 255, rtol=0)


@pytest.mark.parametrize("size", [0, 2.5, 10_000, (1, 2, 3)])
def test_a_bad_resize_is_named(size):
    with pytest.raises(ValueError, match="resize"):
        sd.load_mnist(sample=True, resize=size)


@pytest.mark.parametrize(("load", "theirs"), BOTH)
def test_class_names_are_torchvisions(load, theirs):
    assert load(sample=True)[0].classes == theirs.classes


@pytest.mark.slow
@pytest.mark.parametrize(("load", "theirs"), BOTH)
def test_the_full_data_is_torchvisions_and_starts_with_the_sample(
    load, theirs, full_data, tmp_path
):
    raw = tmp_path / theirs.__name__ / "raw"
    raw.mkdir(parents=True)
    for archive in (full_data / theirs.__name__ / "raw").glob("*.gz"):
        (raw / archive.stem).write_bytes(gzip.decompress(archive.read_bytes()))
    sets = zip(load(full_data), load(sample=True), (True, False), strict=True)
    for data, sample, train in sets:
        reference = theirs(tmp_path, train=train, transform=transforms.ToTensor())
        assert torch.equal(data.labels, reference.targets)
        for index in range(0, len(reference), 97):
            assert torch.equal(data.images[index], reference[index][0])
        assert all(map(torch.equal, sample[:], data[: len(sample)]))
