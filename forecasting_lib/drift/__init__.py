"""Drift statistics: is the forecast still as good as it was expected to be? No I/O."""
