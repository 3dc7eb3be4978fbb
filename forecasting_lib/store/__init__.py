"""The SQL store and the artifacts beside it."""
