"""Hypothesis strategies for policies and for the ways of writing them down."""

import json

from hypothesis import strategies as st

NO_CONTROLS = st.characters(codec="utf-8", min_codepoint=0x20, exclude_characters="\x7f")
any_text = st.text(st.characters(codec="utf-8"), max_size=12)
component = st.text(NO_CONTROLS, min_size=1, max_size=5).filter(
    lambda part: "/" not in part and part not in (".", "..")
)
any_path = st.lists(component, max_size=3).map(lambda parts: "/" + "/".join(parts))


def policies(path=any_path, ports=None, caps=None):
    ports = st.integers(1, 65535) if ports is None else ports
    caps = st.integers(0, 2**53 - 1) if caps is None else caps
    paths = st.lists(path, max_size=3)
    return st.fixed_dictionaries(
        {
            "pbp": st.just(1),
            "id": st.text(NO_CONTROLS, min_size=1, max_size=8),
            "files": st.fixed_dictionaries(
                {}, optional={"read": paths, "write": paths, "exec": paths}
            ),
            "network": st.just("none")
            | st.fixed_dictionaries({"connect_tcp_ports": st.lists(ports, max_size=3)}),
        },
        optional={
            "layer": any_text,
            "notes": any_text,
            "process": st.fixed_dictionaries(
                {},
                optional={"no_new_privs": st.just(True), "max_memory_mb": caps, "max_pids": caps},
            ),
        },
    )


def respell(value, rng, sloppy=False):
    """The value as JSON with random blanks, key order and escapes; if sloppy, with safe faults."""

    def blank():
        return rng.choice(["", "", " ", "\n", "\r\n", "\t"])

    def slip():
        return sloppy and rng.random() < 0.3

    def character(char):
        if rng.random() < 0.7:
            return json.dumps(char, ensure_ascii=False)[1:-1]
        units = char.encode("utf-16-be").hex()
        units = rng.choice([units, units.upper()])
        return "".join(f"\\u{units[at : at + 4]}" for at in range(0, len(units), 4))

    def spell(item):
        if isinstance(item, str):
            return '"' + "".join(map(character, item)) + '"'
        if isinstance(item, dict):
            pairs = [*item.items(), *(pair for pair in item.items() if slip())]
            rng.shuffle(pairs)
            return enclose("{}", [f"{spell(k)}{blank()}:{blank()}{spell(v)}" for k, v in pairs])
        if isinstance(item, list):
            return enclose("[]", [spell(element) for element in item])
        if type(item) is int and slip():
            return f"{item}{rng.choice(['.0', 'e0', '.00E+0'])}"
        return json.dumps(item)

    def enclose(brackets, parts):
        body = ",".join(blank() + part + blank() for part in parts)
        return brackets[0] + body + ("," if parts and slip() else "") + blank() + brackets[1]

    return (("\ufeff" if slip() else "") + blank() + spell(value) + blank()).encode()


JSON_SPLINTERS = [
    *(bytes([byte]) for byte in b"{}[]:,\"'\\/-.e019 \n\t\0\x7f\xff"),
    *b"true null NaN 1.0 \\ud800 \\udc00 \\u0069d //x /*x*/ \xef\xbb\xbf".split(),
    b'"id":"b",',
    b'"read":[],',
    b"9007199254740992",
]


TOML_SPLINTERS = [b"\n", b"\n\n", b'"""', b"[", b"]", b"#", b"1", b"a = 1\n", b"\xff", b"=======\n"]
YAML_SPLINTERS = [b"\n", b" ", b"\t", b"- ", b": ", b"&a ", b"*a ", b"!!set ", b"<<: ", b"[", b"\0"]


def policy_files():
    return st.builds(respell, policies(), st.randoms(use_true_random=True))


@st.composite
def damaged(draw, files, splinters):
    data = draw(files)
    for _ in range(draw(st.integers(0, 2))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(st.sampled_from(splinters)) + data[at + draw(st.integers(0, 2)) :]
    return data
