"""The launches of a tree: which policy each one starts, and the warnings about them."""
