"""Models and runs, each in one safetensors file."""
