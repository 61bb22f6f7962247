"""A site: a host and a port."""

import re
from functools import lru_cache
from typing import NamedTuple

_LABEL = "(?!-)[a-z0-9-]{1,63}(?<!-)"
_HOST = re.compile(rf"localhost|(?:{_LABEL}\.)+[a-z]{{2,63}}")


class WebSite(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


@lru_cache(maxsize=256)  # it is asked when a site is checked, and again when it is compiled
def parse_site(text: str) -> WebSite | None:
    scheme, address = re.split(
        "(?<=^http://)|(?<=^https://)|^(?!https?://)", text.strip().lower(), maxsplit=1
    )
    address = address.partition("/")[0]
    host, port = (
        address.rsplit(":", 1)
        if ":" in address
        else (address, "80" if scheme == "http://" else "443")
    )
    # Lowering the case can turn a letter that is not ASCII into one that is.
    is_ascii = text.strip()[: len(scheme + address)].isascii()
    digits = re.fullmatch("0*([1-9][0-9]{0,4})", port)
    if is_ascii and _HOST.fullmatch(host) and digits and int(digits[1]) <= 65535:
        return WebSite(host, int(digits[1]))
    return None
