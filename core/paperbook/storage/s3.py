"""A store in an S3 bucket. Files pass through a local scratch folder in parts, and never through memory whole."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from uuid import UUID, uuid4

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from paperbook.config import StoreConfig
from paperbook.errors import ConfigError, StoreError
from paperbook.storage.folder import SCRATCH, FolderStore
from paperbook.storage.store import Area

T = TypeVar("T")

PART = 16 << 20
LINGER = 30.0
"""Seconds for which a downloaded file is kept after its last use: a web page asks for one page after another."""
_ABANDONED = 86_400
_PARTS = TransferConfig(multipart_threshold=PART, multipart_chunksize=PART, max_concurrency=4)


@dataclass
class _Copy:
    folder: ExitStack
    path: Path
    fetched: asyncio.Task[None]
    users: int = 0
    expiry: asyncio.TimerHandle | None = None


class S3Store:
    def __init__(self, config: StoreConfig, local: Path) -> None:
        keys = [os.environ.get(name, "").strip() for name in (config.access_key_env, config.secret_key_env)]
        if not all(keys):  # boto3 would go on to ask the network for some.
            raise ConfigError(f"The S3 store needs {config.access_key_env} and {config.secret_key_env} to be set.")
        self._client = boto3.session.Session(*keys).client(
            "s3",
            endpoint_url=config.endpoint_url,
            region_name=config.region,
            verify=str(config.ca_file) if config.ca_file else None,
            config=Config(
                signature_version="s3v4",
                s3={"addressing_style": "path"},
                # Servers other than Amazon's reject the newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
                connect_timeout=3,
                read_timeout=30,
                retries={"mode": "standard", "total_max_attempts": 2},
                max_pool_connections=32,
                defaults_mode="legacy",
                proxies={},
            ),
        )
        self._bucket = config.bucket
        self._prefix = f"{config.prefix.strip('/')}/".lstrip("/")
        self._local = FolderStore(local)
        self._scratch = local / SCRATCH
        self._copies: dict[str, _Copy] = {}

    def __str__(self) -> str:
        return f"s3://{self._bucket}/{self._prefix}"

    def scratch(self) -> AbstractContextManager[Path]:
        return self._local.scratch()

    async def put(self, key: str, file: Path) -> None:
        await self._do("write to", self._client.upload_file, str(file), self._bucket, self._prefix + key, Config=_PARTS)
        file.unlink()

    @asynccontextmanager
    async def local(self, key: str) -> AsyncIterator[Path]:
        if (copy := self._copies.get(key)) and copy.fetched.done() and not copy.path.exists():
            del self._copies[key]  # Its bundle was erased.
        copy = self._copies.get(key) or self._fetch(key)
        copy.users += 1
        if copy.expiry:
            copy.expiry.cancel()
        try:
            await asyncio.shield(copy.fetched)
            yield copy.path
        finally:
            copy.users -= 1
            if copy.fetched.done() and copy.fetched.exception():
                self._forget(key, copy)
            elif not copy.users:
                kept = LINGER if key.startswith((Area.ORIGINALS, Area.WORKING)) else 0
                copy.expiry = asyncio.get_running_loop().call_later(kept, self._forget, key, copy)
                # A backup reads every file once, and must not fill the disk with them.
                for idle in [other for other, held in self._copies.items() if not held.users][:-3]:
                    self._forget(idle, self._copies[idle])

    async def has(self, key: str) -> bool:
        return await self._modified(key) is not None

    async def bundles(self) -> AsyncIterator[tuple[UUID, list[str]]]:
        found: dict[UUID, list[str]] = {}
        for area in Area:
            for entry in await self._do("list", self._listed, "list_objects_v2", f"{area}/", "Contents"):
                with suppress(ValueError):
                    key = entry["Key"].removeprefix(self._prefix)
                    found.setdefault(UUID(key.split("/")[1]), []).append(key)
        for bundle_id in sorted(found):
            yield bundle_id, found[bundle_id]

    async def discard(self, key: str, older_than: float) -> bool:
        modified = await self._modified(key)
        if modified is None or modified >= time.time() - older_than:
            return False
        await self._do("clean", self._remove, key)
        return True

    async def erase(self, bundle_id: UUID) -> None:
        for area in Area:
            await self._do("erase from", self._remove, f"{area}/{bundle_id}/")
        await self._do("erase from", self._abort_uploads, lambda upload: str(bundle_id) in upload["Key"])
        for copy in self._scratch.glob(f"*/*{bundle_id}*"):  # Other processes' too.
            with suppress(OSError):
                copy.unlink()

    async def clear_scratch(self) -> None:
        await self._local.clear_scratch()
        await self._do("clean", self._abort_uploads, lambda u: u["Initiated"].timestamp() < time.time() - _ABANDONED)

    async def check_writable(self) -> None:
        await self._local.check_writable()
        probe = {"Bucket": self._bucket, "Key": f"{self._prefix}probes/{uuid4()}"}
        put = await self._do("write to", self._client.put_object, **probe, Body=b"probe")
        version = {"VersionId": put["VersionId"]} if put.get("VersionId") else {}
        await self._do("write to", self._client.delete_object, **probe, **version)

    def close(self) -> None:
        for key, copy in list(self._copies.items()):
            self._forget(key, copy)

    def _fetch(self, key: str) -> _Copy:
        folder = ExitStack()
        path = folder.enter_context(self.scratch()) / key.replace("/", "-")
        where = (self._bucket, self._prefix + key, str(path))
        fetching = self._do(f"read {key} from", self._client.download_file, *where, Config=_PARTS)
        return self._copies.setdefault(key, _Copy(folder, path, asyncio.create_task(fetching)))

    def _forget(self, key: str, copy: _Copy) -> None:
        if self._copies.get(key) is copy:
            del self._copies[key]
        copy.folder.close()

    async def _modified(self, key: str) -> float | None:
        # A HEAD's 404 would not tell a missing file from a missing bucket.
        found = await self._do(f"read {key} from", self._listed, "list_objects_v2", key, "Contents")
        return next((entry["LastModified"].timestamp() for entry in found if entry["Key"] == self._prefix + key), None)

    def _remove(self, prefix: str) -> None:
        """Every version: in a bucket that keeps them, a plain delete would only hide the file."""
        for entry in self._listed("list_object_versions", prefix, "Versions", "DeleteMarkers"):
            self._client.delete_object(Bucket=self._bucket, Key=entry["Key"], VersionId=entry["VersionId"])

    def _abort_uploads(self, chosen: Callable[[dict[str, Any]], bool]) -> None:
        # MinIO takes a prefix here for one whole key, so all are listed.
        pages = self._client.get_paginator("list_multipart_uploads").paginate(Bucket=self._bucket)
        ours = tuple(f"{self._prefix}{area}/" for area in Area)
        for upload in (upload for page in pages for upload in page.get("Uploads", ())):
            if upload["Key"].startswith(ours) and chosen(upload):
                self._client.abort_multipart_upload(Bucket=self._bucket, Key=upload["Key"], UploadId=upload["UploadId"])

    def _listed(self, operation: str, prefix: str, *lists: str) -> list[dict[str, Any]]:
        pages: Iterator[dict[str, Any]] = self._client.get_paginator(operation).paginate(
            Bucket=self._bucket, Prefix=self._prefix + prefix
        )
        return [entry for page in pages for name in lists for entry in page.get(name, ())]

    async def _do(self, action: str, work: Callable[..., T], *args: Any, **options: Any) -> T:
        try:
            return await asyncio.to_thread(work, *args, **options)
        except (Boto3Error, BotoCoreError, ClientError, OSError) as error:
            cause = error.__context__ if isinstance(error.__context__, ClientError) else error
            said = cause.response["Error"].get("Message") if isinstance(cause, ClientError) else None
            said = said or getattr(error, "strerror", None) or str(error).partition(":")[0]
            raise StoreError(f"cannot {action} the store at {self}: {str(said).rstrip('.')}") from error
