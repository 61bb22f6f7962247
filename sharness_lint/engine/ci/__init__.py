"""`ci`: finding the change that a job is about, then verifying the lock and reviewing it."""
