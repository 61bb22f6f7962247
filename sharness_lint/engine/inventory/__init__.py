"""Turning the files of a tree into entries and findings."""
