"""What the hooks write: pages, notebooks and scripts, and the worked example."""
