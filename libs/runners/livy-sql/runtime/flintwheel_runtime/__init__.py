"""Runs in a context's driver, and gives one Livy session many Spark sessions that work at once."""
