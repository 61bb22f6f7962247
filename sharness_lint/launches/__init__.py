"""What starts agents: launches, the parts of files that hold them, and the links between parts.

Nothing here touches the disk. Paths count from the repository's root, and are written with `/`.
"""
