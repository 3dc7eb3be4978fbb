"""Every accuracy figure. `scores` defines them, and `published` reads them from the store."""
