"""Reviewing what starts agents: launches get exact verdicts, and other edits need a person."""
