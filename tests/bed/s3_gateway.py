"""Stands before an S3 server to record requests, cause faults, speak TLS, or behave as OSS."""

import http.client
import re
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from tests.bed.s3 import REGION
from tests.bed.support import LOOPBACK, free_port

# libcurl never looks up a name under .localhost: it always means loopback.
DOMAIN = "store.localhost"
_HOP_HEADERS = {"connection", "transfer-encoding", "content-length", "date", "server"}


@dataclass
class Request:
    method: str
    target: str
    headers: dict  # names in lower case
    body: bytes
    client_port: int

    @property
    def query(self):
        return parse_qs(urlsplit(self.target).query, keep_blank_values=True)

    @property
    def is_listing(self):
        return "list-type" in self.query

    @property
    def is_read(self):
        return self.method == "GET" and not self.is_listing


@dataclass
class Answer:
    status: int
    headers: dict
    body: bytes = b""
    cut_after: int | None = None  # hangs up after so many bytes of the body


def refusal(status, code, message="Refused"):
    body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return Answer(status, {"content-type": "application/xml"}, body.encode())


def signature_of(request, keys, region):
    """What the AWS SDK makes of the headers that the request says it signed."""
    names = re.search(r"SignedHeaders=([^,]+)", request.headers["authorization"])[1].split(";")
    headers = {name: request.headers[name] for name in names}
    signed = AWSRequest(request.method, f"http://{headers['host']}{request.target}", headers)
    signed.context["timestamp"] = headers["x-amz-date"]
    signer = S3SigV4Auth(Credentials(*keys), "s3", region)
    return signer.signature(signer.string_to_sign(signed, signer.canonical_request(signed)), signed)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def serve(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, self.path, headers, body, self.client_address[1])
        answer = self.server.gateway.handle(request)
        self.close_connection = answer is None or answer.cut_after is not None
        if answer is None:
            return
        is_head = self.command == "HEAD"
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            if name not in _HOP_HEADERS:
                self.send_header(name, value)
        length = answer.headers.get("content-length", 0) if is_head else len(answer.body)
        self.send_header("Content-Length", length)
        self.end_headers()
        self.wfile.write(b"" if is_head else answer.body[: answer.cut_after])

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve  # noqa: N815

    def handle(self):
        with suppress(ConnectionError, ssl.SSLError):
            super().handle()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class Gateway:
    """Passes requests on unchanged.

    Set `fault` to a function of a request and of `forward`; it returns an Answer, or None to hang
    up. With `certificate`, a file that has the key too, the gateway speaks TLS.
    """

    def __init__(self, store, certificate=None):
        self.store = store
        self.port = free_port()
        self.endpoint = f"{'https' if certificate else 'http'}://{LOOPBACK}:{self.port}"
        self.requests = []
        self.fault = None
        self.closing = threading.Event()
        self._server = _Server((LOOPBACK, self.port), _Handler)
        self._server.gateway = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def credential(self):
        return self.store.credential() | {"HOST": self.endpoint}

    def take_requests(self):
        taken, self.requests = self.requests, []
        return taken

    def handle(self, request):
        self.requests.append(request)
        return self.fault(request, self.forward) if self.fault else self.forward(request)

    def forward(self, request):
        connection = http.client.HTTPConnection(LOOPBACK, self.store.port)
        try:
            connection.request(request.method, request.target, request.body, request.headers)
            response = connection.getresponse()
            headers = {name.lower(): value for name, value in response.getheaders()}
            return Answer(response.status, headers, response.read())
        finally:
            connection.close()


class OssGateway(Gateway):
    """OSS's S3 mode as its documentation describes it. The AWS SDK's signer judges each request."""

    region = "cn-hangzhou"
    page_size = 3  # a store may give fewer keys than it is asked for

    def __init__(self, store):
        super().__init__(store)
        self.endpoint = f"http://s3.oss-{self.region}.{DOMAIN}:{self.port}"

    def credential(self):
        return super().credential() | {"S3_REGION": self.region}

    def forward(self, request):
        bucket, _, host = request.headers["host"].partition(".")
        if host != urlsplit(self.endpoint).netloc:
            return refusal(403, "SecondLevelDomainForbidden")
        expected = signature_of(request, self.store.keys, self.region)
        if not request.headers["authorization"].endswith(f"Signature={expected}"):
            return refusal(403, "SignatureDoesNotMatch")
        if self._is_unsupported(request):
            return refusal(400, "InvalidArgument")
        answer = super().forward(self._for_s3(request, bucket))
        if answer.status == 412:
            return refusal(409, "FileAlreadyExists")
        if "etag" in answer.headers:
            answer.headers["etag"] = answer.headers["etag"].upper()
        if request.is_listing:
            answer.body = re.sub(rb"(?<=<ETag>).*?(?=</ETag>)", _upper_digits, answer.body)
        return answer

    @staticmethod
    def _is_unsupported(request):
        headers = request.headers
        return (
            headers["x-amz-content-sha256"] != "UNSIGNED-PAYLOAD"
            or {"transfer-encoding", "x-amz-trailer", "if-none-match"} & headers.keys()
            or (request.method in ("PUT", "POST") and "content-length" not in headers)
        )

    def _for_s3(self, request, bucket):
        headers = {
            name: value
            for name, value in request.headers.items()
            if name not in ("authorization", "host", "x-amz-date", "content-md5")
        }
        if headers.pop("x-oss-forbid-overwrite", None) == "true":
            headers["if-none-match"] = "*"
        body = request.body
        if "uploadId" in request.query and request.method == "POST":
            body = re.sub(rb"(?<=<ETag>).*?(?=</ETag>)", lambda tag: tag[0].lower(), body)
        target = f"/{bucket}{request.target}".replace("max-keys=1000", f"max-keys={self.page_size}")
        signed = AWSRequest(request.method, self.store.endpoint + target, headers, body)
        S3SigV4Auth(Credentials(*self.store.keys), "s3", REGION).add_auth(signed)
        return Request(request.method, target, dict(signed.headers), body, request.client_port)


def _upper_digits(tag):
    return re.sub(rb"[0-9a-f]{32}", lambda digits: digits[0].upper(), tag[0])
