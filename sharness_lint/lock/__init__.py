"""policies.lock: its format, its verification, and what follows from a change to it."""
