"""`lock`: deciding what is approved, and writing it."""
