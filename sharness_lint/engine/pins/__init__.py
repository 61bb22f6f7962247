"""Holding pinned hashes against the locks, and moving them."""
