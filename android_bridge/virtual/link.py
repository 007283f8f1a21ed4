"""A virtual phone's connection to the hub."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import zmq

from android_bridge.protocol import FromHub, FromPhone, Hello, Network, Orders, decode_from_hub, encode

_PATIENCE_S = 2.5  # with a new connection, before the other way is tried


@dataclass
class Pairing:
    keys: tuple[bytes, bytes] = field(default_factory=zmq.curve_keypair)  # public and secret
    network: Network | None = None


class Link:
    """A hello means that the hub has gone quiet, so it goes out on a new connection: by tunnel and network in turn."""

    def __init__(self, tunnel: str, pairing: Pairing) -> None:
        self._tunnel, self._pairing = tunnel, pairing
        self._context = zmq.Context()
        self._connect(None)

    def close(self) -> None:
        self._context.destroy(linger=0)

    def send(self, messages: Iterable[FromPhone]) -> None:
        for message in messages:
            if isinstance(message, Hello) and time.monotonic() - self._connected_s > _PATIENCE_S:
                self._socket.close(linger=0)
                self._connect(None if self._network else self._pairing.network)
            with suppress(zmq.Again):  # the queue is full, and whatever matters is sent again
                self._socket.send(encode(message), zmq.DONTWAIT)

    def receive(self, wait_s: float) -> Iterator[FromHub]:
        """All that is queued, since only the newest orders may be acted on."""
        self._socket.poll(math.ceil(wait_s * 1000))
        while self._socket.poll(0):
            message = decode_from_hub(self._socket.recv())
            if isinstance(message, Orders) and message.network:
                self._pairing.network = message.network
            yield message

    def _connect(self, network: Network | None) -> None:
        self._network, self._connected_s = network, time.monotonic()
        self._socket = self._context.socket(zmq.DEALER)
        if network:
            self._socket.curve_publickey, self._socket.curve_secretkey = self._pairing.keys
            self._socket.curve_serverkey = network.public_key.encode()
        self._socket.connect(network.endpoint if network else self._tunnel)
