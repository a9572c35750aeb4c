"""Uploads, downloads and the filesystem service."""

import posixpath
import stat
import zlib
from datetime import UTC, datetime
from shlex import quote

from pydantic import Field
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from sandcert_reference.bodies import read_body, stream_body
from sandcert_reference.e2b.hosting import Hosted
from sandcert_reference.e2b.shell import EXISTS, MISSING, WRONG_KIND, absolute, sh
from sandcert_reference.e2b.wire import Json, Message, in_thread, message

MAX_UPLOAD = 128 * 2**20
# A name may hold a line feed, but no path here holds two slashes in a row.
_STAT = "stat -c '%s %f %Y %U %G %n //'"


class OnPath(Message):
    path: str = ""


class Listing(OnPath):
    depth: int = Field(0, ge=0)


class Move(Message):
    source: str
    destination: str


async def download(hosted: Hosted, request: Request) -> Response:
    path = absolute(_asked_path(request))
    return Response(await in_thread(lambda: hosted.sandbox.read(path)), media_type="application/octet-stream")


async def upload(hosted: Hosted, request: Request) -> Response:
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return JSONResponse([await _write(hosted, _asked_path(request), await _raw_body(request))])
    try:
        form = await MultiPartParser(request.headers, stream_body(request, MAX_UPLOAD)).parse()
    except MultiPartException as error:
        raise HTTPException(400, error.message) from None
    try:
        parts = [part for part in form.getlist("file") if isinstance(part, UploadFile)]
        if not parts:
            raise HTTPException(400, "the form has no file in the field `file`")
        named = request.query_params.get("path")
        return JSONResponse([await _write(hosted, named or part.filename or "", await part.read()) for part in parts])
    finally:
        await form.close()


def _asked_path(request: Request) -> str:
    if path := request.query_params.get("path"):
        return path
    raise HTTPException(400, "the query has no path")


async def _raw_body(request: Request) -> bytes:
    body = await read_body(request, MAX_UPLOAD)
    if request.headers.get("content-encoding") != "gzip":
        return body
    unpacker = zlib.decompressobj(wbits=31)
    try:
        data = await in_thread(lambda: unpacker.decompress(body, MAX_UPLOAD))
    except zlib.error as error:
        raise HTTPException(400, f"the body is not gzip: {error}") from None
    if not unpacker.eof or unpacker.unused_data:
        raise HTTPException(400, f"the body is not one whole gzip member of at most {MAX_UPLOAD} bytes")
    return data


async def _write(hosted: Hosted, given: str, data: bytes) -> Json:
    path = absolute(given)
    await in_thread(lambda: hosted.sandbox.write(path, data))
    return {"name": posixpath.basename(path), "path": path, "type": "file"}


async def stat_path(hosted: Hosted, request: Request) -> Json:
    return await _entry_after(hosted, ":", absolute((await message(request, OnPath)).path))


async def make_dir(hosted: Hosted, request: Request) -> Json:
    path = absolute((await message(request, OnPath)).path)
    it = quote(path)
    command = f"[ ! -d {it} ] || exit {EXISTS}; [ ! -e {it} ] || exit {WRONG_KIND}; mkdir -p {it}"
    return await _entry_after(hosted, command, path)


async def move(hosted: Hosted, request: Request) -> Json:
    asked = await message(request, Move)
    source, destination = absolute(asked.source), absolute(asked.destination)
    await sh(hosted, _must_exist(source), source)
    command = f"mkdir -p {quote(posixpath.dirname(destination))} && mv -fT {quote(source)} {quote(destination)}"
    return await _entry_after(hosted, command, destination)


async def remove(hosted: Hosted, request: Request) -> Json:
    if not (given := (await message(request, OnPath)).path):
        raise HTTPException(400, "the request has no path")
    await sh(hosted, f"rm -rf {quote(absolute(given))}")
    return {}


async def list_dir(hosted: Hosted, request: Request) -> Json:
    asked = await message(request, Listing)
    path = absolute(asked.path)
    find = f"find -H {quote(path)} -mindepth 1 -maxdepth {asked.depth or 1} -exec {_STAT} {{}} +"
    listed = await sh(hosted, f"{_must_exist(path)}; [ -d {quote(path)} ] || exit {WRONG_KIND}; {find}", path)
    return {"entries": sorted(await _entries(hosted, listed), key=lambda entry: entry["path"].split("/"))}


def _must_exist(path: str) -> str:
    return f"[ -e {quote(path)} ] || [ -L {quote(path)} ] || exit {MISSING}"


async def _entry_after(hosted: Hosted, command: str, path: str) -> Json:
    described = await sh(hosted, f"{command} || exit 1; {_must_exist(path)}; {_STAT} {quote(path)}", path)
    return {"entry": (await _entries(hosted, described))[0]}


async def _entries(hosted: Hosted, described: str) -> list[Json]:
    """As in envd, a link has the type of its target."""
    entries = []
    for line in described.split(" //\n")[:-1]:
        size, raw_mode, modified, owner, group, path = line.split(" ", 5)
        mode = int(raw_mode, 16)
        entry = {
            "name": posixpath.basename(path),
            "path": path,
            "type": "FILE_TYPE_DIRECTORY" if stat.S_ISDIR(mode) else "FILE_TYPE_FILE",
            "size": size,
            "mode": stat.S_IMODE(mode),
            "permissions": stat.filemode(mode),
            "owner": owner,
            "group": group,
            "modifiedTime": f"{datetime.fromtimestamp(int(modified), UTC):%Y-%m-%dT%H:%M:%SZ}",
        }
        if stat.S_ISLNK(mode):
            it = quote(path)
            told = await sh(hosted, f"[ -d {it} ] && echo DIRECTORY || echo FILE; readlink -f {it} || readlink {it}")
            kind, _, target = told.removesuffix("\n").partition("\n")
            entry |= {"type": f"FILE_TYPE_{kind}", "symlinkTarget": target}
        entries.append(entry)
    return entries


CALLS = {"Stat": stat_path, "MakeDir": make_dir, "Move": move, "Remove": remove, "ListDir": list_dir}
