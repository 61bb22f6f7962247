"""Pins: the hashes and ids that other files expect the lock to have."""
