"""Training rows. A row is (series, origin, step), and none of its features sees an actual after that origin."""
