"""SHarness's level 3 to 5 documents. They grant access, but have no published standard."""
