"""A real MinIO on loopback."""

import os
import subprocess
from contextlib import contextmanager, suppress
from uuid import uuid4

import boto3
import httpx2

from paperbook.testing.command import wait_for
from support.command import free_port
from support.needs import program

USER, PASSWORD = "paperbook", "only for these tests"


class Bucket:
    def __init__(self, server):
        self.name, self.client, self.keys = f"test-{uuid4().hex}", server.client, server.keys
        self.config = f'[store]\nkind = "s3"\nendpoint_url = "{server.url}"\nbucket = "{self.name}"\nprefix = "firm/"\n'
        self.client.create_bucket(Bucket=self.name)
        # The harder case: a plain delete would only hide a file.
        self.client.put_bucket_versioning(Bucket=self.name, VersioningConfiguration={"Status": "Enabled"})

    def versions(self):
        listed = self.client.list_object_versions(Bucket=self.name)
        return [entry["Key"] for entry in (*listed.get("Versions", ()), *listed.get("DeleteMarkers", ()))]


class Minio:
    keys = {"PAPERBOOK_S3_ACCESS_KEY": USER, "PAPERBOOK_S3_SECRET_KEY": PASSWORD}

    def __init__(self, url):
        self.url = url
        self.client = boto3.Session(USER, PASSWORD).client("s3", endpoint_url=url, region_name="us-east-1")

    def new_bucket(self):
        return Bucket(self)

    def is_ready(self):
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/minio/health/cluster", trust_env=False).is_success


@contextmanager
def running_minio(folder):
    address = f"127.0.0.1:{free_port()}"
    quiet = dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off")
    environment = quiet | {"MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": PASSWORD, "HOME": str(folder)}
    command = [program("minio"), "server", "--quiet", "--address", address, folder / "data"]
    with subprocess.Popen(command, env=environment | {"PATH": os.defpath}, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for((server := Minio(f"http://{address}")).is_ready)
            yield server
        finally:
            process.kill()
