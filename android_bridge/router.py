"""The hub's socket."""

from collections.abc import Iterator

import zmq

from android_bridge.protocol import MOST_MESSAGE_BYTES, FromHub, encode
from selfloc_core.errors import InputError

_MOST_MESSAGES_AT_ONCE = 500  # so that a flood cannot hold up heartbeats
_LINGER_MS = 100  # lets the last orders and acknowledgements leave


class Router:
    """Listens on loopback. A route is ZeroMQ's name for one connection."""

    def __init__(self, port: int) -> None:
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.ROUTER)
        self._socket.maxmsgsize = MOST_MESSAGE_BYTES
        try:
            self._socket.bind(f"tcp://127.0.0.1:{port or '*'}")
        except zmq.ZMQError as error:
            self.close()
            raise InputError(f"Cannot listen for phones on port {port} ({error.strerror}): choose another.") from None
        self.endpoint = self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def close(self) -> None:
        self._socket.close(_LINGER_MS)
        self._context.term()

    def receive(self, wait_ms: int) -> Iterator[tuple[bytes, bytes]]:
        """The routes and frames that have arrived. A message of several frames comes as an empty, malformed one."""
        for count in range(_MOST_MESSAGES_AT_ONCE):
            if not self._socket.poll(0 if count else wait_ms):
                return
            route, *frames = self._socket.recv_multipart()
            yield route, frames[0] if len(frames) == 1 else b""

    def send(self, route: bytes, message: FromHub) -> None:
        """Never blocks: a ROUTER drops what it cannot deliver."""
        self._socket.send_multipart([route, encode(message)])
