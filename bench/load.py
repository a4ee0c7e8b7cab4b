"""A small HTTP load generator, light enough to share two cores with the server."""

import asyncio
import re
import time

from hushrec.client.transport import Transport

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def post(
    port: int, path: str, bodies: list[bytes], connections: int, rate: float | None = None
) -> tuple[list[float], list[bytes]]:
    """Each request's latency and reply. At a `rate`, latency runs from when a request was due."""
    head = b"POST %s HTTP/1.1\r\nHost: bench\r\nContent-Length: %%d\r\n\r\n" % path.encode()
    latencies, replies = [], []

    async def caller(first: int, start: float) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number in range(first, len(bodies), connections):
            due = start + number / rate if rate else time.perf_counter()
            if (wait := due - time.perf_counter()) > 0:
                await asyncio.sleep(wait)
            writer.write(head % len(bodies[number]) + bodies[number])
            header = await reader.readuntil(b"\r\n\r\n")
            replies.append(await reader.readexactly(int(_LENGTH.search(header)[1])))
            latencies.append(time.perf_counter() - due)
            if b" 200 " not in header[:15]:
                raise RuntimeError(replies[-1])
        writer.close()

    async def run() -> None:
        start = time.perf_counter() + 0.2
        await asyncio.gather(*(caller(first, start) for first in range(connections)))

    asyncio.run(run())
    return latencies, replies


def a_cpu_second(site: Transport, port: int, path: str, bodies: list[bytes]) -> str:
    """Requests at 32 connections, over the CPU time that the server's own metrics report."""

    def cpu_seconds() -> float:
        metrics = site.send("GET", "/metrics").text
        return float(re.search(r"^process_cpu_seconds_total (\S+)", metrics, re.MULTILINE)[1])

    post(port, path, bodies[:500], 4)
    before = cpu_seconds()
    post(port, path, bodies, 32)
    return f"{len(bodies) / (cpu_seconds() - before):,.0f} a CPU-second"
