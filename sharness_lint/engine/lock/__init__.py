"""`lock`: deciding what is approved."""
