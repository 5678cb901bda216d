"""A stand-in for MaxCompute's REST and Tunnel services, in a thread of the test process.

Signatures are checked, and streams are coded and compressed, by calling pyodps, the official
client. tests/odps/test_server.py runs unmodified pyodps against it.
"""

import io
import json
import re
import threading
from collections import defaultdict, deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape, quoteattr

from odps import ODPS, options
from odps.accounts import AppAccount, CloudAccount, StsAccount
from odps.models import Record, TableSchema
from odps.tunnel.io.reader import TunnelRecordReader
from odps.tunnel.io.stream import CompressOption, get_compress_stream, get_decompress_stream
from odps.tunnel.io.writer import BaseRecordWriter
from requests.structures import CaseInsensitiveDict

from tests.bed.support import LOOPBACK, unique

ACCESS_ID, ACCESS_KEY, TOKEN, REGION = "LTAItestid", "test-secret-key", "test-sts-token", "cn-test"
PAGE_SIZE = 2

options.local_timezone = False  # times are in UTC
options.tunnel.require_stream_footer = True


class RefusedError(Exception):
    def __init__(self, status, code, message=""):
        self.status, self.code, self.message = status, code, message or code


class HungUpError(Exception):
    """Closes the connection without a reply."""


def hang_up(_):
    raise HungUpError


def refuse(status, code):
    def fault(_):
        raise RefusedError(status, code, "as the test wished")

    return fault


@dataclass
class Table:
    columns: list  # of (name, type)
    keys: list
    is_view: bool = False
    partitions: dict = field(default_factory=dict)  # rows by "k=v,k=v"; by "" if there are no keys

    def described(self):
        def listed(columns):
            return [{"name": name, "type": kind, "comment": ""} for name, kind in columns]

        return {"columns": listed(self.columns), "partitionKeys": listed(self.keys)}

    def schema(self, names=None):
        types = dict(self.columns)
        return TableSchema.from_lists(names or list(types), [types[n] for n in names or types])


def compression(encoding):
    return CompressOption(CompressOption.CompressAlgorithm.from_encoding(encoding))


def encode(schema, rows, encoding=None):
    output = io.BytesIO()
    writer = BaseRecordWriter(schema, get_compress_stream(output, compression(encoding)))
    for row in rows:
        writer.write(Record(schema=schema, values=row))
    writer.close()
    return output.getvalue()


def reader_of(schema, data, encoding=None):
    def stream(cursor, **_):
        assert cursor == 0, "the stream is damaged"
        return get_decompress_stream(io.BytesIO(data), compression(encoding), requests=False)

    return TunnelRecordReader(schema, stream)


class OdpsServer:
    """One project. `calls` records the requests, and `faults[kind]` holds functions that each take
    the place of the next request of that kind: they get its proper handler, to call or not."""

    def __init__(self, schemas=None):
        self.project = unique("project")
        self.has_schemas = schemas is not None
        self.schemas = {name: {} for name in ["default", *(schemas or [])]}
        self.sessions = {}
        self.calls = []
        self.faults = defaultdict(deque)
        self.token = TOKEN
        self.knows_v4 = True
        self._http = ThreadingHTTPServer((LOOPBACK, 0), _Handler)
        self._http.service = self
        self.host = f"{LOOPBACK}:{self._http.server_port}"
        self.endpoint = f"http://{self.host}/api"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._http.shutdown()
        self._http.server_close()

    def properties(self, access="aliyun"):
        found = {"TYPE": "ODPS", "ACCESSTYPE": access, "ENDPOINT": self.endpoint}
        found |= {"PROJECT_NAME": self.project, "ACCESSID": ACCESS_ID, "ACCESSKEY": ACCESS_KEY}
        return found | ({"STSTOKEN": TOKEN} if access == "sts" else {})

    def create_table(self, columns, keys=(), rows=None, schema="default", name=None):
        """`rows` is a list or, with keys, a dictionary of lists by partition."""
        name = name or unique("t")
        partitions = (rows or {}) if keys else {"": rows or []}
        self.schemas[schema][name] = Table(list(columns), list(keys), partitions=partitions)
        return name

    def rows(self, table):
        return self.schemas["default"][table].partitions

    def calls_of(self, kind):
        return [call for call in self.calls if call.kind == kind]

    def answer(self, call):
        """Returns the body, with any headers."""
        self.calls.append(call)
        self._check_signature(call)
        match = re.fullmatch(r"/projects/(\w+)(?:/schemas/(\w+))?(?:/\w+(?:/(\w+))?)?", call.path)
        if not match or match[1] != self.project:
            raise RefusedError(404, "NoSuchObject", "ODPS-0420111: Project not found")
        call.tables = self.schemas.get(match[2] or call.query.get("curr_schema", "default"), {})
        call.name = match[3]
        call.table = call.tables.get(call.name)
        if call.name and not call.table:
            raise RefusedError(404, "NoSuchTable", f"ODPS-0130131: Table not found - {call.name}")
        handler = getattr(self, f"_{call.kind}")
        faults = self.faults[call.kind]
        return faults.popleft()(lambda: handler(call)) if faults else handler(call)

    def _check_signature(self, call):
        given = call.headers.get("Authorization", "")
        scope = given.partition(":")[0].split("/")
        call.version = 4 if len(scope) > 1 else 2
        if call.version == 4 and not self.knows_v4:
            raise RefusedError(400, "InvalidParameter", "ODPS-0410051: Invalid credentials")
        request = SimpleNamespace(
            method=call.method, url=call.url, headers=CaseInsensitiveDict(call.headers)
        )
        region = REGION if call.version == 4 else None
        CloudAccount(ACCESS_ID, ACCESS_KEY).sign_request(request, call.endpoint, region)
        if "application-authentication" in call.headers:
            AppAccount(ACCESS_ID, ACCESS_KEY).sign_request(request, call.endpoint)
        if request.headers != call.headers:
            raise RefusedError(403, "SignatureNotMatch", f"Wrong signature of {scope[0]}")
        if (token := call.headers.get("authorization-sts-token", self.token)) != self.token:
            raise RefusedError(403, "AuthenticationRequestExpired", f"Token {token} has expired")

    def _page(self, call, root, items):
        start = int(call.query.get("marker", "m0")[1:])
        marker = f"m{start + PAGE_SIZE}" if start + PAGE_SIZE < len(items) else ""
        page = "".join(items[start : start + PAGE_SIZE])
        return f"<{root}><Marker>{marker}</Marker>{page}</{root}>"

    def _project(self, call):
        return f"<Project><Name>{self.project}</Name></Project>"

    def _tunnel(self, call):
        return self.host

    def _schemas(self, call):
        if not self.has_schemas:
            raise RefusedError(400, "InvalidParameter", "Project is not 3-tier model project.")
        items = [f"<Schema><Name>{name}</Name></Schema>" for name in self.schemas]
        return self._page(call, "Schemas", items)

    def _tables(self, call):
        return self._page(call, "Tables", [f"<Table><Name>{n}</Name></Table>" for n in call.tables])

    def _table(self, call):
        count = sum(map(len, call.table.partitions.values()))
        more = {"size": 10 * count, "recordNum": count, "isVirtualView": call.table.is_view}
        schema = escape(json.dumps(call.table.described() | more))
        return f'<Table><Name>{call.name}</Name><Schema format="Json">{schema}</Schema></Table>'

    def _partitions(self, call):
        def columns(partition):
            pairs = (pair.split("=") for pair in partition.split(","))
            return "".join(f"<Column Name={quoteattr(k)} Value={quoteattr(v)}/>" for k, v in pairs)

        items = [f"<Partition>{columns(name)}</Partition>" for name in call.table.partitions]
        return self._page(call, "Partitions", items)

    def _open_session(self, call, **state):
        partition = call.query.get("partition", "")
        keys = [pair.partition("=")[0] for pair in partition.split(",") if pair]
        if keys != [name for name, _ in call.table.keys]:
            raise RefusedError(400, "InvalidPartitionSpec")
        if call.query.get("create_partition") == "true":
            call.table.partitions.setdefault(partition, [])
        if partition not in call.table.partitions:
            raise RefusedError(404, "NoSuchPartition")
        call.query["id"] = unique("session")
        self.sessions[call.query["id"]] = SimpleNamespace(
            partition=partition, rows=call.table.partitions[partition], status="normal", **state
        )

    def _session(self, call):
        name = call.query.get("downloadid") or call.query.get("uploadid") or call.query["id"]
        session = self.sessions[name]
        if session.partition != call.query.get("partition", ""):
            raise RefusedError(400, "InvalidPartitionSpec")
        return name, session

    def _open_download(self, call):
        self._open_session(call)
        return self._download(call)

    def _download(self, call):
        name, session = self._session(call)
        reply = {"DownloadID": name, "RecordCount": len(session.rows), "Status": "normal"}
        return reply | {"Schema": call.table.described()}

    def _data(self, call):
        start, count = map(int, call.query["rowrange"].strip("()").split(","))
        everything = [name for name, _ in call.table.columns]
        names = call.query["columns"].split(",") if "columns" in call.query else everything
        places = [everything.index(name) for name in names]
        rows = self._session(call)[1].rows[start : start + count]
        encoding = call.headers.get("Accept-Encoding")
        encoding = None if not encoding or "," in encoding or encoding == "identity" else encoding
        body = encode(call.table.schema(names), ([r[p] for p in places] for r in rows), encoding)
        return body, {"Content-Encoding": encoding} if encoding else {}

    def _open_upload(self, call):
        self._open_session(call, blocks={}, overwrites=call.query.get("overwrite") == "true")
        return self._upload(call)

    def _upload(self, call):
        name, session = self._session(call)
        blocks = [{"BlockID": number} for number in session.blocks]
        reply = {"UploadID": name, "Status": session.status, "UploadedBlockList": blocks}
        return reply | {"Schema": call.table.described()}

    def _block(self, call):
        reader = reader_of(call.table.schema(), call.body, call.headers.get("Content-Encoding"))
        self._session(call)[1].blocks[int(call.query["blockid"])] = [r.values for r in reader]
        return ""

    def _commit(self, call):
        session = self._session(call)[1]
        if session.status != "normal":
            raise RefusedError(409, "StatusConflict")
        session.status = "closed"
        partitions = call.table.partitions
        kept = [] if session.overwrites else partitions[session.partition]
        added = [row for _, rows in sorted(session.blocks.items()) for row in rows]
        partitions[session.partition] = kept + added
        return self._upload(call)


def _kind(method, path, query):
    if "uploadid" in query:
        return {"PUT": "block", "POST": "commit", "GET": "upload"}[method]
    by_key = {"data": "data", "downloadid": "download", "downloads": "open_download"}
    by_key |= {"uploads": "open_upload", "partitions": "partitions"}
    segments = path.split("/")[3:]
    by_path = "table" if len(segments) > 1 else segments[0] if segments else "project"
    return next((kind for key, kind in by_key.items() if key in query), by_path)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # A reader may stop early.

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _send(self, status, reply):
        body, headers = reply if isinstance(reply, tuple) else (reply, {})
        body = json.dumps(body) if isinstance(body, dict) else body
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Length": len(body), "x-odps-request-id": "REQUEST42"} | headers
        self.close_connection = headers["Content-Length"] != len(body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        service = self.server.service
        is_rest = self.path.startswith("/api/")
        url = urlsplit(self.path.removeprefix("/api"))
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        call = SimpleNamespace(
            kind=_kind(self.command, url.path, query),
            method=self.command,
            url=f"http://{service.host}{self.path}",
            endpoint=service.endpoint if is_rest else f"http://{service.host}",
            path=unquote(url.path),
            query=query,
            headers=CaseInsensitiveDict(self.headers),
            body=self._body(),
        )
        try:
            self._send(200, service.answer(call))
        except HungUpError:
            self.close_connection = True
        except RefusedError as refusal:
            parts = {"Code": refusal.code, "Message": refusal.message}
            parts |= {"RequestId": "REQUEST42", "HostId": service.host}
            xml = "".join(f"<{name}>{escape(text)}</{name}>" for name, text in parts.items())
            self._send(refusal.status, f"<Error>{xml}</Error>" if is_rest else parts)

    do_POST = do_PUT = do_GET  # noqa: N815


def official_client(properties):
    """Unmodified pyodps, for the project that a catalog's properties name."""
    pair = properties["ACCESSID"], properties["ACCESSKEY"]
    access = properties["ACCESSTYPE"]
    return ODPS(
        account=StsAccount(*pair, properties["STSTOKEN"])
        if access == "sts"
        else CloudAccount(*pair),
        app_account=AppAccount(*pair) if access == "app" else None,
        project=properties["PROJECT_NAME"],
        endpoint=properties["ENDPOINT"],
        region_name=properties.get("REGION"),
    )
