"""The course's material: exercise checkers, the marker, and reading handwriting."""
