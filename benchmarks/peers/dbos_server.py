"""The benchmark's workload on DBOS: `dbos_server.py PORT DATABASE_URL SECRET queue|direct`."""

import hmac
import sys
import time

import orjson
import uvloop
from aiohttp import web
from dbos import DBOS, SetEnqueueOptions, SetWorkflowID

port, database, secret, mode = sys.argv[1:]
# On SQLite it is fastest with one connection, as several only wait for each other's locks.
pool = {"pool_size": 1, "max_overflow": 0} if database.startswith("sqlite") else {}
DBOS(
    config={
        "name": "bench",
        "system_database_url": database,
        "log_level": "WARNING",
        "db_engine_kwargs": pool,
    }
)


@DBOS.step()
async def step() -> float:
    return time.time()


@DBOS.workflow()
async def three_steps(body: bytes) -> None:
    for _ in range(3):
        await step()


async def serve() -> web.Application:
    DBOS.launch()
    queue = await DBOS.register_queue_async("issues", partition_concurrency=1, polling_interval_sec=0.05)

    async def accept(request: web.Request) -> web.Response:
        body = await request.read()
        signature = "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()
        if not hmac.compare_digest(signature, request.headers["X-Hub-Signature-256"]):
            raise web.HTTPUnauthorized
        payload = orjson.loads(body)
        key = f"{payload['repository']['full_name']}#{payload['issue']['number']}"
        with SetWorkflowID(request.headers["X-GitHub-Delivery"]):
            if mode == "direct":
                await DBOS.start_workflow_async(three_steps, body)
            else:
                with SetEnqueueOptions(queue_partition_key=key):
                    await queue.enqueue_async(three_steps, body)
        return web.Response(status=202)

    app = web.Application()
    app.router.add_post("/webhooks/github", accept)
    return app


web.run_app(serve(), host="127.0.0.1", port=int(port), access_log=None, loop=uvloop.new_event_loop())
