"""`check`: lint the policies, and verify the locks and the pins."""
