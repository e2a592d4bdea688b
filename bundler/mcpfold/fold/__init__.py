"""Turns a page and the files that it uses into one document."""
