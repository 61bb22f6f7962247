"""SHarness Policy v0: bytes in, faults and a hash out. Nothing here touches the disk."""
