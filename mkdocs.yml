site_name: scratchdl
site_description: Learn how a neural network trains by writing one, gradients and all.
site_url: !ENV [SITE_URL, ""]
repo_url: !ENV [REPO_URL, ""]

nav:
  - Home: index.md
  - The course:
      - "Part 1: First networks":
          - 1. One neuron: tutorials/one-neuron.py
          - 2. Softmax regression: tutorials/softmax-regression.py
          - 3. Backprop by hand: tutorials/mlp.py
          - 4. When training goes wrong: tutorials/when-training-goes-wrong.py
          - 5. From 94% to 99%: tutorials/from-94-to-99.py
      - "Part 2: Deep networks":
          - 6. Layers: tutorials/layers.py
          - 7. Overfitting: tutorials/overfitting.py
          - 8. Training deep networks: tutorials/deep-networks.py
          - 9. Convolutions: tutorials/convolutions.py
          - 10. Other people's handwriting: tutorials/handwriting.py
      - "Part 3: Autograd":
          - 11. Build your own autograd: tutorials/autograd.py
          - 12. The same thing in torch.nn: tutorials/torch-nn.py
      - "Part 4: Language":
          - 13. The next letter: tutorials/next-letter.py
          - 14. Memory: tutorials/memory.py
          - 15. Attention: tutorials/attention.py
          - 16. A small GPT: tutorials/small-gpt.py
      - "Part 5: From GPT to assistant":
          - 17. Tokens: tutorials/tokens.py
          - 18. More from the same compute: tutorials/compute.py
          - 19. An assistant: tutorials/assistant.py
      - "Part 6: Pictures from noise":
          - 20. A variational autoencoder: tutorials/vae.py
          - 21. Flow matching: tutorials/flow.py
      - Epilogue:
          - 22. Three surprises: tutorials/surprises.py
  - Try it in the page:
      - The lab: lab.md
      - Draw a digit: draw.md
      - Write with a GPT: write.md
      - Generate a digit: generate.md
  - Beside the course:
      - Assignments: assignments.md
      - A GPT in one file: one-file-gpt.md
      - Glossary: glossary.md
      - For teachers: teachers.md
  - The package:
      - How-to:
          - Read your own digit: how-to/read-a-digit.py
          - Write a layer and a loss: how-to/write-a-layer.py
          - Save and load: how-to/save-and-load.py
          - Run for a long time: how-to/long-runs.py
          - Train on your own data: how-to/your-own-data.py
          - Classify texts and forecast a series: how-to/sequences.py
          - Freeze a body and train a new head: how-to/fine-tuning.py
          - Work offline or behind a proxy: how-to/work-offline.py
      - Reference:
          - Overview: reference/index.md
          - One step through the source: reference/one-step.md
          - Notation: reference/notation.md
          - Data: reference/data.md
          - Text: reference/text.md
          - Functions and losses: reference/functions.md
          - Layers: reference/layers.md
          - Models: reference/models.md
          - Training: reference/training.md
          - Optimizers and schedules: reference/optimizers.md
          - Metrics and checks: reference/metrics.md
          - Model files: reference/files.md
          - Plots: reference/plots.md
          - Exercise checkers: reference/exercises.md
      - About:
          - Results: about/results.md
          - Speed: about/speed.md
          - Contributing: about/contributing.md
          - Credits: about/credits.md

exclude_docs: |
  /_browser/
  /_hooks/
  /_theme/
  /ruff.toml
  __pycache__/
watch: [scratchdl]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  custom_dir: docs/_theme
  font: false # or pages would fetch fonts from Google
  logo: assets/logo.svg
  favicon: assets/logo.svg
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to the dark theme }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Switch to the light theme }
extra_css: [assets/site.css]
# Not modules, which a browser refuses to load from a disk.
extra_javascript: [assets/site/disk.js, assets/site/fit.js, assets/site/keys.js, assets/site/menu.js]

markdown_extensions:
  - admonition
  - attr_list
  - md_in_html
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.tabbed: { alternate_style: true }
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search:
      # Words end at punctuation too, and `sd.train()` is searched as `train`.
      separator: '\b(?:sd|scratchdl|layers|plots|exercises)\.(?=\w)|[\s\-,:;!?=\[\]()"`/]+|\.(?!\d)|&[lg]t;|&amp;'
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            annotations_path: source
            extensions: [docs/_hooks/rendering/aliases.py]
            docstring_section_style: list
            merge_init_into_class: true
            members_order: source
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_signature_annotations: true
            show_source: true
            signature_crossrefs: true
            line_length: 76
  - mkdocs-jupyter: # here it only makes these files pages; worker.py has it run them
      include: ["tutorials/*.py", "how-to/*.py"]
      cache: false # it would miss changes to the package; see page_cache.py

hooks:
  - docs/_hooks/installing.py
  - docs/_hooks/notebooks.py
  - docs/_hooks/assignments.py
  - docs/_hooks/stepper.py
  - docs/_hooks/source.py
  - docs/_hooks/example_scripts.py
  - docs/_hooks/checksums.py
  - docs/_hooks/maths.py
  - docs/_hooks/reference.py
  - docs/_hooks/overflow.py
  - docs/_hooks/editors.py
  - docs/_hooks/searching.py
  - docs/_hooks/last_word.py
