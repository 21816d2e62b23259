"""The lab's training against the package's, set up by the lab's own Python script."""

import itertools
import json
import re

import pytest
import torch

SET_UP = """
    const lab = (name) => import(`../assets/lab/${name}.js`);
    const [{ fromAddress }, { loadData }, { Run }] =
        await Promise.all(["settings", "data", "run"].map(lab));
    const { settings } = fromAddress(address);
    window.loaded ??= {};
    const data = (loaded[settings.data] ??= await loadData(settings.data));
    const run = new Run(settings, data);
"""
TWENTY_STEPS = f"""async (address) => {{ {SET_UP}
    const draws = [];
    for (const layer of run.model.layers.filter((layer) => layer.random)) {{
        layer.random = () => draws[draws.push(run.random()) - 1];
    }}
    const weights = () => run.model.parameters.map(({{ data }}) => [...data]);
    const before = weights();
    const steps = Array.from({{ length: 20 }}, () => run.step())
        .map(({{ X, labels, loss }}) => [[...X.data], labels, loss]);
    const counts = ["train", "heldOut", "test"].map((s) => run.data[s].labels.length);
    const about = {{ counts, available: data.train.labels.length, ...data }};
    const script = (await lab("python")).pythonScript(settings, about);
    return JSON.stringify({{ before, steps, draws, after: weights(), script }});
}}"""
RUN_TO_THE_END = f"""async (address) => {{ {SET_UP}
    const [{{ measure }}, {{ diagnose }}] =
        await Promise.all(["measure", "diagnose"].map(lab));
    const history = [measure(run)];
    while (!run.ended) {{
        run.step();
        if (run.ended || run.steps === run.lastStep >> 2) history.push(measure(run));
    }}
    const now = history.at(-1);
    return [diagnose(settings, now, history), now.accuracy, now.heldOutLoss];
}}"""

CHOICES = itertools.product(
    ["relu", "tanh", "sigmoid"],
    ["cross_entropy", "squared_error"],
    ["sgd", "momentum", "adam"],
)
ADDRESSES = [
    *(f"activation={a}&loss={loss}&optimizer={o}" for a, loss, o in CHOICES),
    "data=blobs&depth=0&batch=1",
    "data=xor&depth=10&width=4&lr=0.001",
    "data=circles&dropout=0.3&activation=relu&seed=3",
    "data=moons&examples=30&batch=1000&scale=3&width=128&depth=1",
    "data=moons&scale=0&activation=sigmoid&optimizer=sgd&lr=1",
    "data=mnist&examples=100&batch=8&width=16&dropout=0.5&scale=0.3",
    "data=fashion&examples=100&batch=8&width=16&optimizer=adam&lr=0.001",
]
# Each failure's diagnosis, and the remedy that the page gives for it.
FAILURES = {
    "no-hidden-layer": ("Too simple", "depth=1"),
    "zero-start": ("Identical units", "scale=1"),
    "saturated": ("Saturated", "loss=cross_entropy"),
    "rate-too-low": ("Slow", "lr=0.03"),
    "rate-too-high": ("Diverged", "lr=0.1"),
    "dead-units": ("Dead units", "lr=0.003"),
    "vanishing": ("Vanishing gradient", "activation=relu"),
    "overfitting": ("Overfitting", "examples=10000&epochs=5"),
}


@pytest.fixture(scope="module")
def lab(browser, url):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{url}lab/#data=blobs")
        page.wait_for_selector("#lab")
        yield page


@pytest.mark.parametrize("address", ADDRESSES)
def test_twenty_steps_match_the_package(lab, address, monkeypatch):
    theirs = json.loads(lab.evaluate(TWENTY_STEPS, address))
    monkeypatch.setenv("SCRATCHDL_SAMPLE", "1")  # it begins as the full data does
    made = {}
    exec(theirs["script"].partition("history =")[0], made)
    model, train_set = made["model"], made["train_set"]

    before = [torch.tensor(values) for values in theirs["before"]]
    for parameter, values in zip(model.parameters(), before, strict=True):
        if len(values) > 200:  # enough to tell that both start at the same scale
            assert values.float().std() == pytest.approx(parameter.std(), rel=0.25)
        parameter.copy_(values.view_as(parameter))
    draws = iter(theirs["draws"])

    def their_draws(shape, **_):
        return torch.tensor([*itertools.islice(draws, shape.numel())]).view(shape)

    monkeypatch.setattr(torch, "rand", their_draws)
    rows = train_set.images.flatten(1)
    rows = rows if rows.shape[1] == 2 else (15 * rows).round() / 15
    visited = []
    for values, labels, their_loss in theirs["steps"]:
        X = torch.tensor(values).float().view(len(labels), -1)
        gaps, chosen = torch.cdist(X, rows, p=1).min(dim=1)
        assert gaps.max() < 1e-4 and train_set.labels[chosen].tolist() == labels
        visited.append(chosen)
        loss, _ = model.backprop(X, torch.tensor(labels))
        made["optimizer"].step()
        assert their_loss == pytest.approx(loss.item(), rel=2e-5, abs=1e-6)

    assert next(draws, None) is None
    epoch = visited[: len(made["batches"])]
    assert [*map(len, epoch)] == [len(y) for _, y in made["batches"]][:20]
    assert len(torch.cat(epoch).unique()) == sum(map(len, epoch))
    ours = torch.cat([parameter.flatten() for parameter in model.parameters()])
    after = torch.tensor([value for values in theirs["after"] for value in values])
    assert (after - ours).norm() < 1e-4 * (ours - torch.cat(before)).norm()


def test_every_choice_and_every_failure_is_tried(lab):
    for name in ("data", "activation", "loss", "optimizer"):
        for option in lab.locator(f"#lab-set-{name} option").all():
            setting = f"{name}={option.get_attribute('value')}"
            assert setting in "&".join(["data=spirals", *ADDRESSES]).split("&")
    failures = lab.locator("optgroup[label=Failures] option").all()
    assert [option.get_attribute("id") for option in failures] == list(FAILURES)


@pytest.mark.parametrize("preset", FAILURES)
def test_a_preset_fails_as_it_says_and_its_remedy_works(full_data, lab, preset):
    diagnosis, remedy = FAILURES[preset]
    address = lab.locator(f"option#{preset}").get_attribute("value")
    said, accuracy, held_out_loss = lab.evaluate(RUN_TO_THE_END, address)
    assert said.startswith(diagnosis)

    mended = lab.evaluate(RUN_TO_THE_END, f"{address}&{remedy}")
    # Cross-entropy frees the outputs, but the hidden units still need a smaller start.
    left = "A wild start" if preset == "saturated" else ""
    assert mended[0].partition(":")[0] == left
    if preset == "overfitting":
        assert mended[1] > accuracy + 0.05 and mended[2] < 0.9 * held_out_loss
    else:
        assert mended[1] > accuracy + 0.3


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("activation=relu&depth=4&width=1", "It began so"),
        ("activation=relu&lr=3", "Training pushed it there"),
        ("scale=100", "A wild start"),
        ("scale=10&activation=relu&depth=10&optimizer=sgd", "Lower the starting scale"),
        ("scale=0&activation=sigmoid&dropout=0.2", "less dropout"),
    ],
)
def test_a_diagnosis_names_the_setting_at_fault(lab, address, words):
    assert words in lab.evaluate(RUN_TO_THE_END, f"{address}&epochs=5")[0]


@pytest.mark.parametrize(
    ("address", "words", "remedy"),
    [
        (
            "data=mnist&examples=1000&activation=sigmoid&loss=squared_error"
            "&optimizer=sgd&lr=10",
            "Saturated: long steps .* a tenth of the learning rate",
            "lr=1",
        ),
        (
            "depth=1&width=2&lr=0.03&epochs=20",
            "Near chance.* larger",
            "width=16&depth=2",
        ),
        (
            "data=xor&examples=10&depth=4&width=2"
            "&scale=3&optimizer=sgd&lr=0.3&epochs=20",
            "Near chance.* more examples",
            "examples=400",
        ),
    ],
)
def test_a_run_whose_loss_falls_but_ends_near_chance_says_what_to_try(
    lab, address, words, remedy
):
    said, accuracy, _ = lab.evaluate(RUN_TO_THE_END, address)
    assert re.match(words, said)
    assert lab.evaluate(RUN_TO_THE_END, f"{address}&{remedy}")[1] > accuracy + 0.2
