"""pandas' options, and tables that can be read in two ways."""

import pandas as pd
import pytest

import scratchdl as sd
from scratchdl.data import table

ROWS = "1.5,20,pear\n2.5,30,fig\n"
HEADER = "a,b,label\n"


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, **options):
        (tmp_path / "table.csv").write_text(content)
        return sd.load_csv(tmp_path / "table.csv", scale=1, **options)

    return write_and_load


def said(data):
    return [data.classes[i] for i in data.labels]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (ROWS, {"names": ["a", "b", "label"]}),
        ("x,y,z\n" + ROWS, {"names": ["a", "b", "label"], "header": 0}),
        ("x,y,z\n\n" + HEADER + ROWS, {"header": 1}),
        ("# a, b, c\n" + HEADER + "# d\n" + ROWS[:-1] + " # e\n", {"comment": "#"}),
        (HEADER + "cm,g,\n" + ROWS, {"skiprows": [1]}),
        (HEADER + "cm,g,\n" + ROWS, {"skiprows": lambda i: i == 1}),
        (HEADER + ROWS + "Total,50,\n", {"skipfooter": 1}),
        (HEADER + ROWS + "1,2,3,4,5,6\n", {"on_bad_lines": "skip"}),
        ((HEADER + ROWS).replace("\n", ",x\n"), {"usecols": ["a", "b", "label"]}),
        (
            ROWS.replace("\n", ",x\n"),
            {"usecols": [0, 1, 2], "names": ["a", "b", "label"]},
        ),
        ("n,a,b,label\nu,1.5,20,pear\nv,2.5,30,fig\n", {"index_col": 0}),
        ('  a   b label\n1.5  20 "pear"\n\n2.5\t30 fig \n', {"sep": r"\s+"}),
        ((HEADER + ROWS).replace(",", "::"), {"sep": "::"}),
        ((HEADER + ROWS).replace(",", ":"), {"delimiter": ":"}),
        ("'a','b','label'\n" + ROWS, {"quotechar": "'"}),
        (HEADER + ROWS, {"dtype": "float32", "na_values": "?"}),
        (HEADER + ROWS.replace("0,", "0g,"), {"converters": {"b": lambda c: c[:-1]}}),
    ],
)
def test_pandas_options_mean_what_they_do_in_pandas(load, content, options):
    data = load(content, **options)
    assert data.images.tolist() == [[1.5, 20], [2.5, 30]]
    assert (data.columns, said(data)) == (["a", "b"], ["pear", "fig"])


def test_options_that_cannot_work_are_named(load):
    with pytest.raises(TypeError, match="chunksize"):
        load(ROWS, chunksize=1)
    with pytest.raises(TypeError, match="colour"):
        load(HEADER + ROWS, colour=1)
    with pytest.raises(ValueError, match="header=True"):
        load(ROWS, header=True)


def test_a_mark_for_a_gap_is_no_number_and_no_class(load):
    with pytest.raises(ValueError, match=r"line 3, column 'b'.*no finite"):
        load(HEADER + ROWS, na_values=[30])
    with pytest.raises(ValueError, match=r"line 3, column 'label' .* missing"):
        load(HEADER + ROWS.replace("fig", "?"), na_values="?")
    with pytest.raises(ValueError, match="row 2, column 'b'"):
        load(HEADER + "# a note\n" + ROWS.replace("30", "?"), comment="#")


@pytest.mark.parametrize(
    "content", ["  1.5  20 0\n 12.5   3 1\n", 'a b "c d"\n1.5 20 0\n12.5 3 1\n']
)
def test_spaces_between_columns_are_named(load, content):
    with pytest.raises(ValueError, match=r'sep=r"\\s\+"'):
        load(content)
    options = {"labels": "c d"} if "c" in content else {"labels": 2, "header": None}
    data = load(content, sep=r"\s+", **options)
    assert data.images.tolist() == [[1.5, 20], [12.5, 3]] and said(data) == ["0", "1"]


@pytest.mark.parametrize("names", [["2019", "2020"], ["400", "410", "420"]])
def test_a_header_of_numbers_is_refused(load, names):
    content = f"kind,{','.join(names)}\ncat{',0.5' * len(names)}\n"
    with pytest.raises(ValueError, match="header=0"):
        load(content, labels=0)
    data = load(content, labels="kind", header=0)
    assert (data.columns, said(data)) == (names, ["cat"])
    data = load(content, labels=0, header=None)
    assert (data.columns, said(data)) == (None, ["kind", "cat"])


def test_other_doubts_about_a_header(load):
    with pytest.raises(ValueError, match="header=0"):
        load("kind,0.5,2\ncat,1,1\n", labels="kind")
    with pytest.raises(ValueError, match="header=None"):
        load("NA,2.5\n1,3\n")
    assert load("1,2,3\n4,6,5\n", header=None).images.tolist() == [[1, 2, 3], [4, 6, 5]]


@pytest.mark.parametrize(
    ("content", "thousands", "decimals"),
    [
        ("a;b\n1;2.500\n2;1.125\n", [2500, 1125], [2.5, 1.125]),
        ("a\tb\n1\t-2.500\n2\t950\n", [-2500, 950], [-2.5, 950]),
    ],
)
def test_a_point_that_may_mark_thousands(load, content, thousands, decimals):
    with pytest.raises(ValueError, match=r'2\.500.*thousands="\."'):
        load(content)
    assert load(content, thousands=".").images[:, 1].tolist() == thousands
    assert load(content, decimal=".").images[:, 1].tolist() == decimals


@pytest.mark.parametrize("content", ["a;b\n0.125;2.500\n", "a,b\n1.125,2.500\n"])
def test_a_point_that_surely_marks_decimals(load, content):
    assert load(content).images[0, 1] == 2.5


@pytest.mark.parametrize("sep", ",\t")
def test_very_wide_lines(load, sep):
    data = load(sep.join(["0.5000000000"] * 11_000) + "\n", header=None)
    assert data.images.shape == (1, 11_000) and data.images[0, -1] == 0.5


def test_codes_keep_their_spelling(load):
    data = load("a,label\n1,0042\n2,42\n3,01234567\n")
    assert said(data) == ["0042", "42", "01234567"] and len(data.classes) == 3
    data = load("a,label\n1,01\n2,12\n")
    assert said(data) == ["01", "12"]
    assert said(sd.Dataset([[0.5], [1]], ["02134", "90210"])) == ["02134", "90210"]


def test_two_columns_that_may_hold_the_answers(load, monkeypatch):
    monkeypatch.setattr(table, "CELLS_AT_ONCE", 1)
    content = "Class,Label,a\n3,0,5\n2,1,6\n"
    with pytest.raises(ValueError, match="'Class', 'Label' may hold the answers"):
        load(content)
    assert load(content, labels="class").images.tolist() == [[0, 5], [1, 6]]
    assert load(content, ignore="label").labels.tolist() == [3, 2]
    frame = pd.DataFrame({"target": [0, 1], "class": [1, 0]})
    assert sd.Dataset(frame, "target").labels.tolist() == [0, 1]


@pytest.mark.parametrize("gap", ["", "?"])
def test_gaps_get_one_remedy_for_all(load, gap, tmp_path):
    with pytest.raises(ValueError, match="dropna"):
        load(f"a,b,label\n1,{gap},x\n{gap},2,y\n3,4,z\n")
    table = pd.read_csv(tmp_path / "table.csv", na_values="?")
    assert sd.Dataset(table.dropna(), "label").images.tolist() == [[3, 4]]


def test_words_are_pointed_to_pandas(load, tmp_path):
    with pytest.raises(ValueError, match="get_dummies"):
        load("sex,label\nf,0\nm,1\n")
    table = pd.get_dummies(pd.read_csv(tmp_path / "table.csv"))
    assert sd.Dataset(table, "label").images.tolist() == [[1, 0], [0, 1]]


def test_a_doubt_is_found_anywhere_in_the_file(load, monkeypatch):
    monkeypatch.setattr(table, "CELLS_AT_ONCE", 30)
    content = "a;b\n" + "400;2\n" * 60 + "1.200;3\n"
    with pytest.raises(ValueError, match=r"1\.200 \(line 62"):
        load(content)
    assert load(content, thousands=".").images[-1, 0] == 1200
    assert load(content.replace("400", "1,250")[:-8] + "0,5;3\n").images[0, 0] == 1.25


@pytest.mark.parametrize("mark", "|;")
def test_a_mark_within_the_labels_is_no_separator(load, mark):
    assert load(f"a,b,label\n1,2,x{mark}y\n3,4,x{mark}z\n").classes[0] == f"x{mark}y"


def test_a_column_named_index_is_an_input_unless_it_may_number_the_rows(load):
    assert load("index,label\n1.52,a\n1.61,b\n1.5,a\n").columns == ["index"]
    content = "index,a\n0,5\n1,5\n2,5\n"
    with pytest.raises(ValueError, match="may number the rows"):
        load(content)
    assert load(content, ignore=["index"]).columns == ["a"]


def test_an_input_that_was_taken_for_the_labels_is_explained(load, tmp_path):
    model = sd.Sequential(sd.layers.Linear(2, 1), loss="mse")
    batches = sd.Batches(load("age,class,fare\n22,3,7\n", targets="fare"), 1)
    sd.train_epoch(model, batches, sd.SGD(model.parameters(), 1e-4))
    with pytest.raises(ValueError, match="took one for the labels"):
        model(load("age,class\n22,3\n"))
    assert model(pd.read_csv(tmp_path / "table.csv")).equal(model(batches.dataset))
