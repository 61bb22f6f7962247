"""The words that show that a file may hold a pin."""

FLAG = "--expect-hash"
VARIABLE_PREFIX = "SHARNESS_AI_POLICY_"
MARKS = (FLAG, VARIABLE_PREFIX)
