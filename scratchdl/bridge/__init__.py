"""The bridge to and from torch.nn."""
