"""Downloads one file: resumed, retried and verified. No message holds the address, which is a secret."""

import logging
from collections.abc import Callable
from itertools import chain, islice
from pathlib import Path

import requests
from tenacity import (
    Retrying,
    retry_if_exception_type,
    retry_if_not_exception_type,
    stop_after_attempt,
    wait_exponential,
)
from tqdm import tqdm

from ..errors import InputError

ATTEMPTS = 6  # in a row without progress
PAUSE_SECONDS = 0.5  # doubled after each
STALL_SECONDS = 30
MAX_BYTES = 100_000_000_000

logging.getLogger("urllib3").setLevel(logging.CRITICAL)


class Untrusted(InputError):
    """Trying again will not help."""


def fetch(url: str, path: Path, verify: Callable[[Path], object], progress: tqdm) -> None:
    """`path` appears only once it is whole and `verify` has raised no InputError on it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    transfer = Transfer(url, path, verify, progress)
    while not path.exists():
        _retrying(transfer.advance)


def peek(url: str, name: str, count: int) -> tuple[bytes, int | None]:
    """The file's first `count` bytes, and its size if the server gives it."""

    def attempt() -> tuple[bytes, int | None]:
        try:
            with _get(url, name, {}) as response:
                size = response.headers.get("Content-Length")
                head = bytes(islice(chain.from_iterable(response.iter_content(2**14)), count))
                return head, int(size) if size else None
        except requests.RequestException as error:
            raise _failure(name, error) from None

    return _retrying(attempt)


def _retrying[Result](action: Callable[[], Result]) -> Result:
    retry = retry_if_exception_type(InputError) & retry_if_not_exception_type(Untrusted)
    return Retrying(stop=stop_after_attempt(ATTEMPTS), wait=wait_exponential(PAUSE_SECONDS), retry=retry, reraise=True)(
        action
    )


def _get(url: str, name: str, headers: dict[str, str]) -> requests.Response:
    response = requests.get(url, headers={"Accept-Encoding": "identity"} | headers, stream=True, timeout=STALL_SECONDS)
    if response.status_code == 416 and "Range" in headers:
        return response
    if response.status_code not in (200, 206):
        raise InputError(f"{name}: the server answered {response.status_code}")
    if "html" in response.headers.get("Content-Type", ""):
        raise InputError(f"{name}: the server sent a web page. Does the address need a login?")
    return response


def _failure(name: str, error: requests.RequestException) -> InputError:
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return Untrusted(
            f"{name}: the server's certificate is not valid, so nothing is taken from it. "
            "Get the data in another way, and give its `folder:` or `archive:` in place of `url:`"
        )
    return InputError(f"{name}: the transfer failed ({type(error).__name__})")


class Transfer:
    def __init__(self, url: str, path: Path, verify: Callable[[Path], object], progress: tqdm) -> None:
        self.url, self.path, self.verify, self.progress = url, path, verify, progress
        self.part, self.version = (path.with_name(f".{path.name}.{suffix}") for suffix in ("part", "version"))
        self.furthest = self.expected = self.shown = 0

    @property
    def size(self) -> int:
        return self.part.stat().st_size if self.part.exists() else 0

    def advance(self) -> None:
        """Finishes the file, or gets further than ever before, or raises."""
        self.furthest = max(self.furthest, self.size)
        try:
            self._append()
        except requests.RequestException as error:
            if self.size > self.furthest:
                return
            raise _failure(self.path.name, error) from None
        try:
            self.verify(self.part)
        except InputError as error:
            self.part.unlink()
            raise InputError(str(error).replace(str(self.part), self.path.name)) from None
        self.version.unlink(missing_ok=True)
        self.part.replace(self.path)

    def _append(self) -> None:
        headers, start = dict[str, str](), self.size
        if start and self.version.exists():
            # If-Range gets the whole file instead, should it have changed since the first part.
            headers |= {"Range": f"bytes={start}-"} | ({"If-Range": tag} if (tag := self.version.read_text()) else {})
        with _get(self.url, self.path.name, headers) as response:
            if response.status_code == 416:
                return
            if response.status_code == 200:
                self.part.unlink(missing_ok=True)
                tag = response.headers.get("ETag", "W/")
                self.version.write_text(response.headers.get("Last-Modified", "") if tag.startswith("W/") else tag)
            elif not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
                self.part.unlink(missing_ok=True)
                raise InputError(f"{self.path.name}: the server sent the wrong part of it")
            length = self.size + int(response.headers.get("Content-Length", 0))
            self.progress.total, self.expected = (self.progress.total or 0) + length - self.expected, length
            with self.part.open("ab") as file:
                for chunk in response.iter_content(2**14):
                    if max(length, file.tell()) > MAX_BYTES:
                        raise InputError(f"{self.path.name}: it is over the limit of {MAX_BYTES:,} bytes")
                    file.write(chunk)
                    self.progress.update(file.tell() - self.shown)
                    self.shown = file.tell()
