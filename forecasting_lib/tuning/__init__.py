"""The search for the ensemble's configuration."""
