"""policies.lock: its text, and holding entries against it."""
