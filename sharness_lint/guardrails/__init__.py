"""Limits that no lock can approve past, and the exceptions to them."""
