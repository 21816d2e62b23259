"""Marking a folder of notebooks, for `scratchdl grade`. It needs the `teach` extra."""
