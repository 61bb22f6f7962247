"""Reading and validating the settings, and matching their patterns."""
