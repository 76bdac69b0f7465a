"""`paperbook serve`."""

import logging
import sys

from paperbook.accounts import credentials, people
from paperbook.app import Services
from paperbook.cli import session
from paperbook.cli.worker import until_stopped
from paperbook.db.tables import matters
from paperbook.errors import Exit
from paperbook.web.server import bind, serving
from paperbook.worker.wiring import runner

log = logging.getLogger(__name__)


def serve(host: str, port: int) -> Exit:
    """Serve HTTP and work jobs until stopped. If there is no administrator, log a link that creates one."""

    async def run(services: Services) -> Exit:
        url_host = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        url = f"http://{url_host}:{listener.getsockname()[1]}"
        async with serving(services, listener):
            log.info("serving on %s", url)
            async with services.pool.connection() as conn:
                if not await people.has_an_admin(conn, firm_id := await matters.firm(conn)):
                    secret = await credentials.issue(conn, credentials.Kind.LINK, firm_id, None, hours=24)
                    link = services.config.web.link(secret, url)
                    log.warning("there is no administrator yet. Create one at this link, which works once: %s", link)
            await until_stopped(await runner(services, stand_in=False))
        return Exit.OK

    # While a worker's thread computes, each of a request's many steps waits this long for the interpreter's lock.
    sys.setswitchinterval(0.0005)
    with bind(host, port) as listener:
        return session.run(run, service=True)
