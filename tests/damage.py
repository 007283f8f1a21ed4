"""Seeded ways to damage a file or a message, for the tests that fuzz our parsers."""

import copy
import json

ABSURD = [
    *(0, -1, 0.5, 2**31, 2**63, 10**400, 1e-320, 1e308, -1e308, float("nan"), True, None),
    *("", "x", "0", "\0", "é" * 600, [], [[]], [0], [0, 0], ["a", "a"], {}, {"id": []}),
]


def harmed_bytes(rng, whole):
    """With a few bytes changed, added or dropped, or cut short."""
    data = bytearray(whole)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at, span, source = rng.randrange(len(data) + 1), rng.choice([1, 1, 4, 40]), rng.randrange(len(whole))
        others = [b"", rng.randbytes(span), bytes(span), b"\xff" * span, whole[source : source + span]]
        data[at : at + rng.choice([span, span, span, 0])] = rng.choice(others)
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.05 else data)


def harmed_json(rng, whole):
    """Still JSON, but with a value or two that are absurd, missing or from elsewhere in it."""
    document = [json.loads(whole)]
    for _ in range(rng.choice([1, 1, 2])):
        slots = list(_slots(document))
        (node, key), (other, other_key) = rng.choice(slots), rng.choice(slots)
        if node is not document and rng.random() < 0.15:
            del node[key]
        else:
            node[key] = copy.deepcopy(rng.choice([*ABSURD, other[other_key]]))
    return json.dumps(document[0]).encode()


def _slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _slots(node[key])
