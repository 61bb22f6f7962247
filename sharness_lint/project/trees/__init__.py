"""The files that a run sees: on disk, in the index, in a commit, or not yet saved."""
