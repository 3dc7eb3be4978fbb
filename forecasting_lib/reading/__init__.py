"""Files and databases as typed rows."""
