"""The launches of a tree: which policy each one starts, and what is wrong with it."""
