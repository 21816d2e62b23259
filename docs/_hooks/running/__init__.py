"""Running the pages: in what order, in which process, and what is kept of it."""
