"""What a job has accepted from its sources, version by version."""
