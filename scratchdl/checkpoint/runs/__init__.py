"""A whole training run in one file, for `train(..., checkpoint=path)`."""
