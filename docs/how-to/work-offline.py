# %% [markdown]
r"""
# Work offline or behind a proxy

The package uses the network for one thing: to download MNIST, Fashion-MNIST or Tiny
Shakespeare the first time that you load it.

## Use the sample

A small part of each set of images ships with the package, and Python's own help text
stands in for Shakespeare. That is enough to run every
tutorial, though not to reach its results. The package uses it only when you ask, with
`sample=True` or by setting `SCRATCHDL_SAMPLE=1`.
"""

# %%
import scratchdl as sd

train_set, test_set = sd.load_mnist(sample=True)
print(train_set, test_set, sep="\n")

# %% [markdown]
r"""
## Bring the files yourself

Copy them from another machine, and pass their root as `root=` or set `SCRATCHDL_DATA`. The
layout is torchvision's, so its data folder works as it is. `FashionMNIST/raw/` holds files
of the same four names, and the plays are `TinyShakespeare/input.txt`.

```{ .text .no-copy }
root/MNIST/raw/train-images-idx3-ubyte.gz
               train-labels-idx1-ubyte.gz
               t10k-images-idx3-ubyte.gz
               t10k-labels-idx1-ubyte.gz
```

An image file may be unpacked, spelled `images.idx3`, or inside a folder of its own name, as Kaggle
has it. The four may also lie straight in the root. Each is verified by checksum. A wrong or
truncated one is named in a [`DataError`][scratchdl.DataError], and is never changed or
deleted.

## Use a proxy or a mirror

Downloads honour the usual `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` variables. If your proxy
has its own certificate, point `REQUESTS_CA_BUNDLE` at it.

To download from a server of your own, lay the files out there as above, and set
`SCRATCHDL_MIRROR` to the root's URL. A source that answers that it is busy, as with a 503,
is tried four times over six seconds. One that drops a request, or leaves it unanswered for
eight seconds, is tried twice. After any other failure the next source is tried at once.

## Fall back in your own script
"""

# %%
try:
    train_set, test_set = sd.load_mnist()
except sd.DataError as error:
    print(error)
    train_set, test_set = sd.load_mnist(sample=True)
print(len(train_set), "training images")
