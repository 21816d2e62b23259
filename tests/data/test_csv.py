import gzip
import sys

import pytest
import torch

import scratchdl as sd
from scratchdl.data import table

CLEAN = "id,width,mass,label\n007,1.5,1200,pear\n008,0.25,3,fig\n009,2,45,pear\n"
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return sd.load_csv(path, **{"scale": 1} | options)

    return write_and_load


def is_the_clean_table(data):
    return (
        data.images.tolist() == [[1.5, 1200], [0.25, 3], [2, 45]]
        and [data.classes[i] for i in data.labels] == ["pear", "fig", "pear"]
        and (data.ids, data.columns) == (["007", "008", "009"], ["width", "mass"])
    )


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace(".", ","),
        CLEAN.replace("1.5", '"1,5"').replace("0.25", '"0,25"'),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("label", "Label"),
        "\ufeff" + CLEAN,
        "Fruit, by weight\n\n" + CLEAN,
        "Fruit;;;\n;;;\n" + SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        ",id,width,mass,label\n0,007,1.5,1200,pear\n1,008,.25,3,fig\n2,009,2,45,pear",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(load, content):
    assert is_the_clean_table(load(content))


def test_a_packed_file_and_one_read_in_parts(load, monkeypatch):
    assert is_the_clean_table(load(gzip.compress(CLEAN.encode()), "table.csv.gz"))
    monkeypatch.setattr(table, "CELLS_AT_ONCE", 4)
    assert is_the_clean_table(load(CLEAN))
    with pytest.raises(ValueError, match="line 4, column 'mass'"):
        load(CLEAN.replace("45", "?"))


@pytest.mark.parametrize(
    ("content", "cause", "remedy"),
    [
        (CLEAN.encode("utf-16"), 'encoding="utf-16"', {"encoding": "utf-16"}),
        (("Früchte\n" + CLEAN).encode("cp1252"), "cp1252", {"encoding": "cp1252"}),
        (CLEAN.replace("1200", '"1,200"'), 'thousands=","', {"thousands": ","}),
        (
            SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
            'thousands="."',
            {"decimal": ",", "thousands": "."},
        ),
        (CLEAN.replace("label", "kind"), "labels='kind'", {"labels": "kind"}),
        (CLEAN.replace("\n", ",note\n"), "'note'.*ignore=", {"ignore": ["note"]}),
    ],
)
def test_each_remedy_gives_the_clean_result(load, content, cause, remedy):
    with pytest.raises(ValueError, match=cause):
        load(content)
    assert is_the_clean_table(load(content, **remedy))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Fruit\n\n" + CLEAN.replace("45", "#REF!"), "line 6, column 'mass'.*#REF!"),
        (SEMICOLONS.replace(".", ",").replace(";2;", ";?;"), r"line 4.*'\?'"),
        (CLEAN.replace(",3,", ",,"), "line 3, column 'mass'.*no finite"),
        (CLEAN.replace("fig", ""), "line 3, column 'label' .* missing"),
        (CLEAN.replace("fig", "#N/A"), "line 3, column 'label'"),
        (CLEAN.replace("0.25", "0,25"), "Line 3 has a cell under no"),
        (CLEAN.replace("fig", "fig,1,2,3"), "Line 3|more cells"),
        (CLEAN.replace("1200", "1,2,0,0"), "Line 2|more cells"),
        (CLEAN.replace("fig", '"fig'), "open quote"),
        (CLEAN + "Total,3.75,1248,pear\n", "Line 5 sums up"),
        (CLEAN + CLEAN, "line 5, column 'width'"),
        (CLEAN.replace("mass", "width"), "'width' twice"),
        (CLEAN.splitlines()[0], "no rows"),
        ("", "empty"),
    ],
)
def test_a_fault_is_named_with_its_place(load, content, cause):
    with pytest.raises(ValueError, match=f"table.csv: .*({cause})"):
        load(content)


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("label,pixel0,pixel1,pixel2,pixel3\n", {}),
        ("Label,1x1,1x2,2x1,2x2\n", {}),
        ("label,0,1,2,3\n", {}),
        ("", {"labels": 0, "header": None}),
    ],
)
@pytest.mark.parametrize("full", ["255", "255.0", "1.0"])
def test_pixels_under_any_names_and_at_either_scale(load, header, options, full):
    rows = f"3,0,{full},0,0\n1,{full},0,0,{full}\n"
    data = load(header + rows, shape=(2, 2), scale=None, **options)
    assert data.images.tolist() == [[[[0, 1], [0, 0]]], [[[1, 0], [0, 1]]]]
    assert data.labels.tolist() == [3, 1]


def test_targets_and_rows_with_no_answers(load):
    data = load(CLEAN, targets="Mass", ignore=["label"])
    assert data.targets.tolist() == [1200, 3, 45] and data.columns == ["width"]
    both = load(CLEAN, targets=["mass", "id"], ignore="label")
    assert torch.equal(both.targets[:, 1], torch.tensor([7.0, 8, 9]))
    rest, held = load(CLEAN, ignore=["label"]).split(1, seed=1)
    assert dict(
        zip(rest.ids + held.ids, [*rest.images[:, 1], *held.images[:, 1]], strict=True)
    ) == {"007": 1200, "008": 3, "009": 45}
    with pytest.raises(ValueError, match="needs 4 columns of pixels, but there are 2"):
        load(CLEAN, shape=(2, 2))


def test_without_pandas_it_says_what_to_install(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas.io.common", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        load(CLEAN)


def test_pixels_are_placed_by_their_numbers(load):
    data = load("2x2,1x1,2x1,1x2\n4,1,3,2\n", shape=(2, 2))
    assert data.images.flatten().tolist() == [1, 2, 3, 4]


def test_spellings_of_a_class(load):
    assert load("x,label\n1,caf\u00e9\n2,cafe\u0301\n").classes == ["café"]
    with pytest.raises(ValueError, match="'fig', which others spell"):
        load("x,label\n1,fig\n2,Fig\n")
    with pytest.raises(ValueError, match=r"line 3, column 'label' .* missing"):
        load("x,label\n1,EU\n2,NA\n")
    assert load("x,label\n1,EU\n2,NA\n", classes=["NA", "EU"]).labels.tolist() == [1, 0]
