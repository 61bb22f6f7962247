"""qed 1.0.0 rule bundles: files in, faults and a hash out."""
