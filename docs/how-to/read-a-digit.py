# %% [markdown]
r"""
# Read your own digit

A network trained on MNIST expects digits prepared as MNIST's were. A photo that is only
shrunk and inverted has the wrong size, position and stroke width, and is often misread.
[`sd.read_digit`][scratchdl.read_digit] does this **preprocessing**.

## Get a model and a picture

Download [handwriting.safetensors](../models/handwriting.safetensors) into your folder. It is
the model from [Other people's handwriting](../tutorials/handwriting.py). Without that file,
this cell trains a much weaker one.
"""

# %% needs="models/handwriting.safetensors"
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image, ImageDraw

import scratchdl as sd

if Path("handwriting.safetensors").exists():
    model = sd.load("handwriting.safetensors")
else:
    model = sd.MLP(
        784, 100, 10, activation="relu", loss="cross_entropy", seed=1
    )
    batches = sd.Batches(sd.load_mnist()[0], 100, shuffle=True, seed=1)
    optimizer = sd.SGD(model.parameters(), lr=0.1, momentum=0.9)
    sd.train(
        model, batches, optimizer, 3, schedule=sd.cosine_decay, progress=False
    )

# %% [markdown]
r"""
Write one digit on paper, and photograph it from above, in even light if you can.
So that this page runs without a photo, we draw a stand-in: a thin blue 2, on lined paper
that darkens towards the bottom.
"""

# %%
shade = Image.linear_gradient("L").resize((480, 360))
photo = shade.point(lambda level: 240 - level // 3).convert("RGB")
pen = ImageDraw.Draw(photo)
for y in range(20, 360, 45):
    pen.line([(0, y), (480, y + 12)], fill=(135, 150, 175), width=2)
pen.arc([250, 80, 350, 180], start=180, end=40, fill="navy", width=4)
pen.line([(338, 160), (245, 270), (370, 262)], fill="navy", width=4)
pen.ellipse([80, 290, 85, 295], fill="black")  # a speck of dirt
photo.save("stand-in-digit.png")

# %% [markdown]
r"""
## Read it

Calling a model that uses cross-entropy gives the ten probabilities.
"""

# %%
digit = sd.read_digit("stand-in-digit.png")  # or the path of your photo
probability, answer = model(digit)[0].max(dim=0)
print(f"{answer} with probability {probability:.2f}")

# %% [markdown]
r"""
It reads one picture at a time. For several, import `torch` and use
`torch.cat([sd.read_digit(path) for path in paths])`.

An iPhone saves HEIC files. To read those, add the package's `heic` extra by running
`pip install pillow-heif`.

## See each stage

If an answer is wrong, [`sd.digit_stages`][scratchdl.digit_stages] shows at which stage it went
wrong.
"""

# %% alt="Six stages: the shaded, lined picture of a 2; its ink on white; the ink without the lines; the stroke without the speck; the stroke cropped and thickened; and the final 28 by 28 digit."
stages = sd.digit_stages("stand-in-digit.png")
_, grid = plt.subplots(2, 3, figsize=(6, 3.6), layout="constrained")
for axes, (name, pixels) in zip(grid.flat, stages.items(), strict=True):
    axes.imshow(pixels, cmap="gray_r", interpolation="nearest")
    axes.set(title=name, xticks=[], yticks=[])
plt.show()

# %% tags=["build"]
from site_build import expect

expect(answer == 2, "the stand-in is read as a 2")

# %% [markdown]
r"""
| Stage | What has been done |
| --- | --- |
| picture | Turned upright, with any transparent parts filled in as paper, and shrunk. A small digit is found first and then cropped. |
| ink | It guesses whether the ink is darker or lighter than the paper. The brightness of the background, including any shadows and the table under the paper, is estimated and removed. A digit that fills the frame is given a margin. |
| without rules | Straight lines that cross the whole picture are subtracted. |
| strokes | A form's printed box is erased. The main mark is kept with the pieces near it. Specks, blots and distant marks are dropped. |
| pen adjusted | Cropped, and thickened or thinned towards MNIST's stroke width. |
| digit | Scaled to fit 20 × 20, with its centre of mass at index (14, 14) of 28 × 28. |

If the `ink` stage shows the paper and not the digit, the guess was wrong. Say whether the ink is
dark or light:
"""

# %%
digit = sd.read_digit("stand-in-digit.png", ink="dark")  # chalk is "light"
print(model.predict(digit).item())

# %% [markdown]
r"""
## Limits

- It reads one upright digit. It does not split a number into digits. Any mark that is
  not a speck or a blot is read as a digit.
- Ruled lines and a form's box should be within 15° of level, and the lines fainter than the
  pen. A stroke that runs along a side of the box may be erased with it.
- A digit may fill the frame, but one so thick that it is nearly a solid block is refused or
  misread, and a broken stroke that touches the edge may be lost. Leave some paper around it.
- A narrow shadow, such as a finger's, can be mistaken for ink. So can a shadow's edge on a blank
  page. A high probability does not show that the digit was found: look at the stages.
- Ink must differ from the paper in brightness, not only in hue.
- Images over 51 megapixels are refused.
- The model knows the styles of MNIST and of one other set of writers. It can still read
  a 1 that has a long upstroke as a 7, and a 9 that has a curled tail as a 3. You can
  [teach it your own digits](../tutorials/handwriting.py#your-own-digits).
- The tests use MNIST digits rendered in many ways, and digits drawn as paths. They
  include no real photographs.
"""
