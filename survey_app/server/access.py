"""Who may post scans, and who may watch. Positions are personal data."""

import ipaddress
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from secrets import compare_digest

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from selfloc_core.errors import InputError

_TOKEN = re.compile(r"[!-~]{16,}")
_PORT = re.compile(r":\d+$")


class Right(StrEnum):
    """Each has a token of its own, in the environment variable of this name."""

    POST = "SELFLOC_POST_TOKEN"
    WATCH = "SELFLOC_WATCH_TOKEN"


@dataclass(frozen=True)
class Access:
    tokens: dict[Right, str]  # for both rights, or for neither

    @classmethod
    def at(cls, address: str, tokens: dict[Right, str]) -> "Access":
        if not tokens and _is_loopback(address):
            return cls({})
        if len({token for token in tokens.values() if _TOKEN.fullmatch(token)}) < len(Right):
            reason = "One of the tokens is missing or weak" if tokens else f"Other computers can reach {address}"
            raise InputError(
                f"{reason}: set {Right.POST} and {Right.WATCH} to two different secrets, "
                "each of 16 or more ASCII characters with no space."
            )
        return cls(tokens)

    def check(self, headers: Headers, right: Right | None) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        # A web page can point a name of its own at 127.0.0.1, but cannot know a token.
        if not self.tokens and not _is_loopback(_PORT.sub("", host).strip("[]")):
            raise HTTPException(403, "Without tokens, only localhost is served: set them to use another host name.")
        if origin is not None and origin.partition("://")[2] != host:
            raise HTTPException(403, "Pages of other origins may not use this server.")
        if self.tokens and right:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not compare_digest(token.encode(), self.tokens[right].encode()):
                advice = f"Send the header 'Authorization: Bearer TOKEN', with the server's {right}."
                raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})


@lru_cache(maxsize=16)
def _is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
