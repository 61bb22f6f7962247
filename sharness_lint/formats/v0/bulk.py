"""Decoding and encoding policies with orjson, for the benchmark row "10,000, clean".

It is four times as quick, but its import costs as much as it saves on 2,000 files. A property test
holds it to the standard library's results.
"""

import orjson

from sharness_lint.formats.v0.policy_file import PolicyFile
from sharness_lint.formats.v0.values import MAX_BYTES


class BulkPolicyFile(PolicyFile):
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._encoded = b""
        if len(data) > MAX_BYTES or not self._decode():
            super().__init__(data)

    def _decode(self) -> bool:
        """Decode the file, unless orjson refuses it or may have dropped a repeated key."""
        try:
            self.decoded = orjson.loads(data := self.data)
            encoded = orjson.dumps(self.decoded, option=orjson.OPT_SORT_KEYS)
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            return False
        # A dropped key takes its quotes with it, and only this escape could make up for them.
        if encoded.count(b'"') != data.count(b'"') or (b"\\" in data and b"\\u0022" in data):
            return False
        self._encoded = encoded
        return True

    def canonical(self) -> bytes:
        return self._encoded or super().canonical()

    def pretty(self) -> bytes:
        layout = orjson.OPT_SORT_KEYS | orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        return orjson.dumps(self.decoded, option=layout)
