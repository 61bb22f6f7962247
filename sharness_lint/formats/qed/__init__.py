"""qed 1.0.0 rule bundles: files in, faults and a hash out.

`rules`, `entry` and `compare` need no YAML library, so only a bundle's files import one.
"""
