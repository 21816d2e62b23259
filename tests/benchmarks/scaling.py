"""Start-up costs, and time and memory as the data grows, each in a fresh process."""

import subprocess
import sys
from statistics import median

TIME_A_STATEMENT = """
import time
{setup}
start = time.perf_counter()
{statement}
print(time.perf_counter() - start)
"""

TRAIN_AND_EVALUATE = """
import resource, time, torch, scratchdl as sd

def run(data):
    model = sd.MLP(784, 50, 10, seed=1)
    batches = sd.Batches(data, 100, shuffle=True, seed=1)
    optimizer = sd.SGD(model.parameters(), lr=0.1)
    start = time.perf_counter()
    sd.train(model, batches, optimizer, 1, test_set=data, progress=False)
    return (time.perf_counter() - start) / len(data)

def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if {macos} else 1e3)

data = sd.Dataset(torch.rand({examples}, 784), torch.randint(10, ({examples},)))
before = peak_megabytes()
seconds = sorted(run(data) for _ in range(5))[2]
print(seconds, peak_megabytes() - before)
"""


def _numbers_from(program):
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    return [float(word) for word in output.split()]


def report():
    print("\n| Start-up | Seconds |\n| --- | ---: |")
    for setup, statement in (
        ("import torch", "import scratchdl"),
        ("import scratchdl as sd", "sd.load_mnist()"),
        ("import scratchdl as sd", "sd.load_fashion_mnist()"),
    ):
        program = TIME_A_STATEMENT.format(setup=setup, statement=statement)
        seconds = median(_numbers_from(program)[0] for _ in range(5))
        print(f"| `{statement}` | {seconds:.2f} |")

    print("\n| Examples | µs an example | MB beyond the data |\n| ---: | ---: | ---: |")
    for examples in (60_000, 600_000):
        macos = sys.platform == "darwin"
        program = TRAIN_AND_EVALUATE.format(examples=examples, macos=macos)
        seconds, megabytes = _numbers_from(program)
        print(f"| {examples:,} | {seconds * 1e6:.2f} | {megabytes:.0f} |")
