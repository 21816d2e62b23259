"""Turning files, downloads, tables, pictures and arrays into a data set."""
