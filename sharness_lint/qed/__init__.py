"""qed 1.0.0 rule bundles: files in, faults and a hash out.

`rules` and `order` need no YAML library, so a run that meets no bundle never imports one.
"""
