"""Trees, git, settings, discovery and atomic writes: the only code that touches the disk."""
