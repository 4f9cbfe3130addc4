"""The files that tables consist of, in a folder or a bucket, for when LanceDB cannot be asked."""

import os
import shutil
import uuid
from pathlib import Path
from typing import Any, Protocol

from codemem.errors import InvalidInput


class Files(Protocol):
    """Paths start at the store's root, and have forward slashes."""

    def under(self, folder: str) -> list[str]: ...
    def copy(self, path: str, target: str) -> None: ...
    def delete(self, path: str) -> None: ...
    def check_conditional_writes(self) -> None: ...


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def under(self, folder: str) -> list[str]:
        paths = (Path(parent, name) for parent, _, names in os.walk(self._root / folder) for name in names)
        return sorted(path.relative_to(self._root).as_posix() for path in paths)

    def copy(self, path: str, target: str) -> None:
        (self._root / target).parent.mkdir(parents=True, exist_ok=True)
        with (self._root / path).open("rb") as source, (self._root / target).open("wb") as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            os.fsync(copy.fileno())

    def delete(self, path: str) -> None:
        (self._root / path).unlink()
        for folder in Path(path).parents[:-1]:
            if not any((self._root / folder).iterdir()):
                (self._root / folder).rmdir()

    def check_conditional_writes(self) -> None:
        """On one machine, writers take turns under a lock."""


class Bucket:
    def __init__(self, url: str) -> None:
        import boto3
        from botocore.config import Config

        self._url = url
        self._name, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = prefix and f"{prefix}/"
        endpoint = os.environ.get("AWS_ENDPOINT")  # These two are LanceDB's names, which boto3 does not read.
        self._client: Any = boto3.Session(region_name=os.environ.get("AWS_REGION")).client(
            "s3", endpoint_url=endpoint, config=Config(request_checksum_calculation="when_required")
        )

    def under(self, folder: str) -> list[str]:
        pages = self._client.get_paginator("list_objects_v2").paginate(
            Bucket=self._name, Prefix=f"{self._prefix}{folder}/"
        )
        return [each["Key"].removeprefix(self._prefix) for page in pages for each in page.get("Contents", ())]

    def copy(self, path: str, target: str) -> None:
        self._client.copy(
            {"Bucket": self._name, "Key": self._prefix + path}, self._name, self._prefix + target
        )

    def delete(self, path: str) -> None:
        self._client.delete_object(Bucket=self._name, Key=self._prefix + path)

    def check_conditional_writes(self) -> None:
        """Writes one object twice, each time on the condition that it is new."""
        path = f"probe-{uuid.uuid4().hex}"
        request = {"Bucket": self._name, "Key": self._prefix + path, "Body": b"", "IfNoneMatch": "*"}
        self._client.put_object(**request)
        try:
            self._client.put_object(**request)
        except self._client.exceptions.ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] in (409, 412):
                return
            raise
        finally:
            self.delete(path)
        raise InvalidInput(
            f"{self._url} ignores conditional writes (If-None-Match), so two writers could overwrite each "
            "other's commits: set CODEMEM_STORE to a store that honours them"
        )
