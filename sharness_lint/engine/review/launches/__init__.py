"""Reviewing what starts agents: exact verdicts on the launches, and a person for other edits."""
