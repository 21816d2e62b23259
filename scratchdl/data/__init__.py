"""Data sets in memory, their batches, and where they come from."""
