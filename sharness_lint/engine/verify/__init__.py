"""`verify`: holding what is deployed against the locks."""
