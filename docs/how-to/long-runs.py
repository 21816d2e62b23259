# %% [markdown]
r"""
# Run for a long time, and resume training

A run of an hour should survive a closed laptop. Give [`sd.train`][scratchdl.train] a
`checkpoint`, and it saves the whole run there after each epoch, and on Ctrl-C or SIGTERM. Run the
same script again, and it goes on from where it stopped.

## Set the run up

This function stands for your script. It trains a small character model, with two more
things that long runs usually have:

- **Groups of parameters.** Weight decay belongs on the matrices, so the biases go in a
  group that has none.
- **Clipping.** `clip=1.0` scales down any gradient whose norm is above 1, so that one odd
  batch cannot undo the run.
"""

# %%
import signal
from pathlib import Path

import torch

import scratchdl as sd
from scratchdl import layers

data = sd.Text(sd.load_shakespeare()[:40_000], context=32)
fit_set, held_out = data.split(100)
k = len(data.classes)


def script(lr=0.01, **options):
    model = sd.Sequential(
        layers.Embedding(k, 16),
        layers.LSTM(16, 48),
        layers.Dropout(0.1),
        layers.Linear(48, k),
        seed=1,
    )
    matrices = [p for p in model.parameters() if p.dim() > 1]
    biases = [p for p in model.parameters() if p.dim() == 1]
    groups = [{"params": matrices}, {"params": biases, "weight_decay": 0}]
    optimizer = sd.AdamW(groups, lr=lr, weight_decay=0.1)
    sd.train(
        model,
        sd.Batches(fit_set, 32, shuffle=True, seed=1),
        optimizer,
        epochs=4,
        validation_set=held_out,
        schedule=sd.cosine_decay,
        clip=1.0,
        **options,
    )
    return model, optimizer


# %% [markdown]
r"""
## Stop it, and go on

Nobody is at the keyboard while this page runs, so a callback presses Ctrl-C after the
second epoch. In the middle of an epoch, the step under way would finish and be saved.
"""


# %%
def press_ctrl_c(history):
    if len(history.train_loss) == 2:
        signal.raise_signal(signal.SIGINT)


path = Path("run.safetensors")
path.unlink(missing_ok=True)  # so that this page always starts a new run
model, optimizer = script(checkpoint=path, on_epoch=press_ctrl_c)

# %% [markdown]
r"""
The second call makes a new model and a new optimizer, as a new process would, and the
file fills them in.
"""

# %%
model, optimizer = script(checkpoint=path)

# %% [markdown]
r"""
The shuffling, the dropout and the schedule all went on where they were. So the weights
equal those of a run that never stopped, to the last bit:
"""

# %%
unbroken, _ = script(progress=False)
pairs = zip(model.parameters(), unbroken.parameters(), strict=True)
is_same = all(torch.equal(ours, theirs) for ours, theirs in pairs)
print(is_same)

# %% tags=["build"]
from site_build import expect

expect(is_same, "the resumed run equals an unbroken one")

# %% [markdown]
r"""
After a crash or a power cut, you lose only the epoch that was under way.

## Change a setting

A checkpoint belongs to one run. With another model, other data or other settings, it
is refused and left as it is. Give each run a path of its own. It also keeps the
loss on one batch, and so notices an edit to your own layer's `forward` or to your loss. It
cannot notice an edit to a `backward`.
"""

# %%
try:
    script(lr=0.02, checkpoint=path)
except ValueError as error:
    print(error)

# %% [markdown]
r"""
A checkpoint replaces a model's weights only if they are the run's own: from its start, its
last save or its best epoch. So running a notebook's cell again cannot wipe what the model has learned
since. A model with no seed starts from other weights each time, and needs `resume=True`.

A checkpoint is not a model file. When the run has finished,
[save the model](save-and-load.py) with `sd.save`. The reference says
[what a checkpoint holds](../reference/training.md#checkpoints).

## Carry an optimizer over

A loop of your own has no `checkpoint=`, so it must keep the optimizer's memory itself.
As in PyTorch, an optimizer's `state_dict` is what it remembers between steps. Adam
keeps a count and two running means for each parameter. `load_state_dict` hands them,
and the settings, to another optimizer with the same groups.
"""

# %%
state = optimizer.state_dict()
print(list(state["state"][0]))

groups = [{"params": group["params"]} for group in optimizer.param_groups]
successor = sd.AdamW(groups)
successor.load_state_dict(state)
print(successor.lr, successor.param_groups[1]["weight_decay"])
