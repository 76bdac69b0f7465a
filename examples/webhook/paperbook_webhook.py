"""An example plugin that notifies another system when a bundle is final."""

import hmac
import json
import os

from pydantic import AnyHttpUrl

from paperbook import api

CALLS = api.Counter("webhook_calls_total", "Calls to the webhook.", {"outcome": ("accepted", "failed")})


class Webhook(api.Plugin):
    """Posts a bundle's id to a URL when the bundle is final."""

    class Settings(api.Settings):
        url: AnyHttpUrl | None = None
        secret_env: str | None = None

    settings: Settings

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if settings.secret_env and not os.environ.get(settings.secret_env):
            raise api.ConfigError(f"plugins.webhook.secret_env: {settings.secret_env} is not set.")

    @api.hookimpl
    def tables(self) -> list[str]:
        return [
            """CREATE TABLE webhook_queued (
                   bundle_id uuid NOT NULL REFERENCES bundles (id) ON DELETE CASCADE,
                   generation integer NOT NULL,
                   PRIMARY KEY (bundle_id, generation))"""
        ]

    @api.hookimpl
    async def on_settle(self, settle: api.Settle) -> None:
        """Queue one call per final generation. The row commits with the job, so later passes queue nothing."""
        bundle = settle.bundle
        if self.settings.url and bundle.state is api.BundleState.FINAL:
            first = "INSERT INTO webhook_queued VALUES (%(id)s, %(generation)s) ON CONFLICT DO NOTHING RETURNING 1"
            if await settle.sql(first, {"id": bundle.id, "generation": bundle.generation}):
                await settle.queue("call", generation=str(bundle.generation))

    @api.hookimpl
    def jobs(self) -> list[api.Job]:
        return [api.Job("call", self._call, attempts=15)]

    @api.hookimpl
    def counters(self) -> list[api.Counter]:
        return [CALLS]

    async def _call(self, desk: api.Desk, ids: dict[str, str]) -> None:
        """Post only ids: the receiver can ask the API for more. If this raises, it is retried with backoff."""
        import httpx2  # Imported here because every command loads this module, and should start quickly.

        body = json.dumps({"bundle": ids["bundle_id"], "generation": int(ids["generation"]), "state": "final"}).encode()
        headers = {"Content-Type": "application/json", "Idempotency-Key": f"{ids['bundle_id']}/{ids['generation']}"}
        if self.settings.secret_env:
            headers["X-Signature"] = hmac.new(os.environ[self.settings.secret_env].encode(), body, "sha256").hexdigest()
        try:
            async with httpx2.AsyncClient(timeout=10, trust_env=False) as client:
                (await client.post(str(self.settings.url), content=body, headers=headers)).raise_for_status()
        except httpx2.HTTPError:
            desk.count(CALLS, outcome="failed")
            raise
        desk.count(CALLS, outcome="accepted")
