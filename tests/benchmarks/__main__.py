"""Time sd.train beside its peers: `python -m tests.benchmarks`."""

import argparse
import os
from importlib.metadata import version
from importlib.util import find_spec
from statistics import median

from tests.benchmarks.turns import take_turns

# These force an old, slow kernel on NumPy, and are read when it is first imported.
for setting in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(setting, None)


def race(recipe, rounds):
    from tests.benchmarks import contenders

    makers = {
        "`sd.train`": contenders.scratchdl,
        "`DataLoader` + `ToTensor`": contenders.original_style,
        "`torch.nn`, in memory": contenders.torch_nn_in_memory,
        "scikit-learn": contenders.scikit_learn if recipe.is_mlp else None,
        "JAX, jitted": contenders.jitted_jax if find_spec("jax") else None,
        "large products alone": contenders.large_products,
    }
    epochs = {name: make(recipe) for name, make in makers.items() if make}
    # The pause lets the last contender's threads stop spinning.
    seconds, accuracy = take_turns(epochs, 1 + rounds, pause=0.3)

    typical = {name: median(times[1:]) for name, times in seconds.items()}
    print(f"\n| {recipe.name} | ms an epoch | Time over ours | Test accuracy |")
    print("| --- | ---: | ---: | ---: |")
    for name, time_taken in typical.items():
        right = "" if accuracy[name] is None else f"{accuracy[name]:.1%}"
        ratio = time_taken / typical["`sd.train`"]
        print(f"| {name} | {time_taken * 1000:,.0f} | {ratio:.2f} | {right} |")
    if "JAX, jitted" in epochs:
        compiling = seconds["JAX, jitted"][0] - typical["JAX, jitted"]
        print(f"\nJAX took {compiling:.1f} s to compile.")
    else:
        print("\nJAX is left out. To include it, install the `jax` extra.")


def main():
    import sklearn  # noqa: F401  (loads its BLAS, so that it can be reported)
    import torch
    from threadpoolctl import threadpool_info

    import scratchdl as sd
    from tests.benchmarks import convolution, fusion, loading, scaling, sequences
    from tests.benchmarks.contenders import Recipe

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=25, help="after one to warm up")
    parts = {
        "mlp": lambda n: race(Recipe("MLP", 100, *sd.load_mnist()), n),
        "softmax": lambda n: race(
            Recipe("Softmax regression", 256, *sd.load_fashion_mnist()), n
        ),
        "convolution": convolution.report,
        "sequences": sequences.report,
        "fusion": fusion.report,
        "scale": scaling.report,
        "loading": loading.report,
    }
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    options = parser.parse_args()

    torch.manual_seed(1)
    names = [name for name in ("torch", "numpy", "jax") if find_spec(name)]
    print(*(f"{name} {version(name)}" for name in [*names, "scikit-learn"]), sep=", ")
    kernels = {pool.get("architecture") for pool in threadpool_info()} - {None}
    print(f"{torch.get_num_threads()} threads. NumPy's BLAS kernel:", *kernels)
    for name in options.only:
        parts[name](options.rounds)


if __name__ == "__main__":
    main()
