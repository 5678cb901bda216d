"""Iceberg's own REST catalog server, and a gateway that adds what a hosted one has."""

import http.client
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from tests.bed.service import SPARK_HOME, JavaService
from tests.bed.support import CACHE, LOOPBACK, unique


class RestCatalog(JavaService):
    """Jetty, Hadoop and Jackson come from Spark's jars."""

    def __init__(self, folder, warehouse):
        super().__init__(folder)
        self.warehouse = Path(warehouse)
        self.uri = f"http://{LOOPBACK}:{self.port}"

    def command(self):
        folders = [CACHE / "jars/rest", CACHE / "jars/rest-server", SPARK_HOME / "jars"]
        class_path = ":".join(f"{folder}/*" for folder in folders)
        source = Path(__file__).with_name("RestCatalogServer.java")
        options = ["-Xmx512m", *self.java_options(), "-cp", class_path]
        return ["java", *options, source, self.port, f"file:{self.warehouse}"]

    def attach(self, spark):
        """Gives a Spark session a catalog for this server, and returns its name."""
        name = unique("rest")
        key = f"spark.sql.catalog.{name}"
        spark.conf.set(key, "org.apache.iceberg.spark.SparkCatalog")
        for option, value in {"type": "rest", "uri": self.uri, "cache-enabled": "false"}.items():
            spark.conf.set(f"{key}.{option}", value)
        return name


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answer(self.command, self.path, self.headers, body)
        if answer is None:
            return
        status, reply = answer
        reply = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_DELETE = _serve

    def log_message(self, *arguments):
        pass


def refusal(status, message):
    return status, {"error": {"message": message, "type": "RESTException", "code": status}}


class RestGateway(ThreadingHTTPServer):
    """Serves the catalog under a prefix, in pages, behind OAuth2, or with faults.

    `intercept(method, path, forward)` may stand in for the catalog: it returns (status, reply), or
    None to hang up, and `forward()` gives the catalog's own answer.
    """

    def __init__(self, catalog, prefix=None, warehouse=None, page_size=None, credentials=None):
        super().__init__((LOOPBACK, 0), _Handler)
        self.uri = f"http://{LOOPBACK}:{self.server_port}"
        self.catalog = catalog
        self.prefix = prefix
        self.warehouse = warehouse
        self.page_size = page_size
        self.credentials = credentials
        self.tokens = set()
        self.requests = []
        self.intercept = None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def answer(self, method, path, headers, body):
        self.requests.append((method, path))
        url = urlsplit(path)
        if url.path.endswith("/tokens"):
            return self._issue_token(parse_qs(body.decode()))
        token = headers.get("Authorization", "").removeprefix("Bearer ")
        if self.credentials and token not in self.tokens:
            return refusal(401, f"Bad token: {token}")
        if url.path == "/v1/config":
            return self._configure(parse_qs(url.query).get("warehouse", [None])[0])
        if self.prefix:
            if not path.startswith(f"/v1/{self.prefix}/"):
                return refusal(400, "No such prefix")
            path = "/v1" + path.removeprefix(f"/v1/{self.prefix}")
        if self.page_size and "pageToken=" in path:
            path += f"&pageSize={self.page_size}"

        def forward():
            return self._forward(method, path, body)

        return self.intercept(method, path, forward) if self.intercept else forward()

    def _configure(self, warehouse):
        if warehouse != self.warehouse:
            return refusal(404, f"No warehouse {warehouse}")
        overrides = {"prefix": self.prefix} if self.warehouse else {}
        return 200, {"defaults": {}, "overrides": overrides}

    def _issue_token(self, form):
        wanted = {"grant_type": "client_credentials", **self.credentials}
        if {key: values[0] for key, values in form.items()} != wanted:
            return 401, {"error": "invalid_client", "error_description": f"Bad client: {form}"}
        token = secrets.token_hex(8)
        self.tokens.add(token)
        return 200, {"access_token": token, "token_type": "bearer", "expires_in": 3600}

    def _forward(self, method, path, body):
        connection = http.client.HTTPConnection(LOOPBACK, self.catalog.port)
        try:
            connection.request(method, path, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()
