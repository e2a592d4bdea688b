"""Writes a folded page out."""
