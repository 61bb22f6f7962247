"""A bundle's config, usually qed.yaml."""
