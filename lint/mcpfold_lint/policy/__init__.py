"""Metadata and host profiles in, verdicts out."""
