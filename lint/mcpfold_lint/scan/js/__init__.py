"""Reads JavaScript: a lazily parsed tree, value tracking over it, and the places that load."""
