"""The checks that data must pass before it is accepted."""
