"""Pages and messages about jobs, made from the store alone."""
