"""The data files that are installed with the package."""

from importlib.resources import files


def policy_schema() -> bytes:
    return (files("sharness_lint") / "formats" / "v0" / "policy-v0.schema.json").read_bytes()
