"""A TCP link on loopback that can be cut, or made slow and jittery."""

import asyncio
import random
import threading
from contextlib import suppress


class Relay:
    def __init__(self, endpoint, jitter_s=0.0):
        self.cut = False
        self._port, self._jitter_s = int(endpoint.rpartition(":")[2]), jitter_s
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(ready)])
        self._thread.start()
        ready.wait()

    def close(self):
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    async def _serve(self, ready):
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._join, "127.0.0.1", 0)
        self.endpoint = f"tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        ready.set()
        await self._closing.wait()
        server.close()

    async def _join(self, near_reader, near_writer):
        with suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
            await asyncio.gather(self._carry(near_reader, far_writer), self._carry(far_reader, near_writer))
        near_writer.close()

    async def _carry(self, reader, writer):
        """Each piece gets a delay of its own, but none overtakes another."""
        due_s = 0.0
        try:
            while (data := await reader.read(1 << 16)) and not self.cut:
                due_s = max(due_s + 1e-6, self._loop.time() + random.uniform(0, self._jitter_s))
                self._loop.call_at(due_s, lambda data=data: writer.is_closing() or writer.write(data))
        finally:
            writer.close()
