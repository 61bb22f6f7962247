"""qed's verdicts and modes. Apart from the schema, so that review needs no YAML library."""

VERDICTS = ("ALLOW", "REQUIRE_APPROVAL", "BLOCK")
MODES = ("shadow", "enforce")

_SOFTEST_FIRST = {"verdict": VERDICTS, "mode": MODES}


def is_softer(field: str, value: str, than: str) -> bool:
    order = _SOFTEST_FIRST[field]
    return order.index(value) < order.index(than)
