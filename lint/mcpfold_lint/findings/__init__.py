"""What a check reports. These are plain values: they can be compared, pickled and stored as JSON."""

from .finding import Addition, Finding, Severity, in_order
from .report import Remedy, Report

__all__ = ["Addition", "Finding", "Remedy", "Report", "Severity", "in_order"]
