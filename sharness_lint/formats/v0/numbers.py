"""The standard's rules for numbers, for JSON text and Python literals alike."""

from sharness_lint.core.finding import Fault
from sharness_lint.core.fix import Edit, Fix
from sharness_lint.core.source import Pointer, Span
from sharness_lint.formats.v0 import rules
from sharness_lint.formats.v0.shape import unsafe_integer
from sharness_lint.formats.v0.values import MAX_INTEGER, UNKNOWN


def read_number(written: str | float, pointer: Pointer, span: Span) -> tuple[object, Fault | None]:
    """The integer that a number stands for, or UNKNOWN, and any fault in how it is written."""
    exact = _exact_integer(written)
    value = UNKNOWN if exact is None else exact
    if isinstance(written, int) or (isinstance(written, str) and written.lstrip("-").isdigit()):
        return value, unsafe_integer(pointer)._replace(span=span) if exact is None else None
    help, fix = "use a whole number, in plain digits", None
    if exact is not None:
        help, fix = f"write {exact}", Fix(f"Write {exact}", "safe", (Edit(*span, str(exact)),))
    message = "number with a fraction or an exponent"
    return value, Fault(rules.NON_INTEGER_NUMBER, message, help, pointer, span=span, fix=fix)


def _exact_integer(written: str | float) -> int | None:
    from decimal import Decimal, InvalidOperation

    try:
        number = Decimal(written)  # int() refuses, or crawls over, thousands of digits
    except InvalidOperation:  # an exponent of twenty digits
        return None
    if -MAX_INTEGER <= number <= MAX_INTEGER and number == int(number):
        return int(number)
    return None
