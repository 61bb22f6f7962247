"""Policies that stand inside other files: YAML, scripts and templates."""
