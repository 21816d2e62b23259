"""What the exercises' editors need from the build."""
