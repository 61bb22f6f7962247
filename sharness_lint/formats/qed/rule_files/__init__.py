"""A bundle's rule files: from their YAML to the rules that qed hashes."""
