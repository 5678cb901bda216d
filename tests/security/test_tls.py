"""TLS between clients and the server."""

import subprocess
from contextlib import ExitStack

import mysql.connector
import pymysql
import pytest

from tests.bed.support import LOOPBACK, free_port
from tests.bed.tarn import TARN, TarnServer


def make_certificate(folder):
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", f"/CN={LOOPBACK}", "-addext", f"subjectAltName=IP:{LOOPBACK}"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


@pytest.fixture
def keys(tmp_path):
    return make_certificate(tmp_path)


@pytest.fixture
def start_tls(keys, tmp_path):
    """Starts a server with no file root, so that its key lies under none."""
    options = ["--tls-cert", keys[0], "--tls-key", keys[1]]
    with ExitStack() as stack:
        yield lambda *more: stack.enter_context(TarnServer(tmp_path, arguments=[*options, *more]))


def verified(keys):
    return {"ssl_disabled": False, "ssl_ca": str(keys[0]), "ssl_verify_identity": True}


def test_stock_clients_verify_the_server_and_move_large_rows(start_tls, keys):
    server = start_tls()
    with server.connect(**verified(keys)) as client:
        assert client.connection._sock.version() == "TLSv1.3"
        assert client.one("SELECT %s", "é" * 3_000_000) == "é" * 3_000_000
        client.execute("CREATE USER u IDENTIFIED BY 'secret' REQUIRE SSL")
    options = ["--ssl-verify-server-cert", f"--ssl-ca={keys[0]}", "--password=secret"]
    assert "Cipher in use is TLS" in server.mariadb("status", *options, user="u").stdout
    with mysql.connector.connect(
        host=LOOPBACK,
        port=server.port,
        user="u",
        password="secret",
        auth_plugin="caching_sha2_password",
        ssl_ca=str(keys[0]),
        ssl_verify_cert=True,
    ) as connection:
        assert connection.is_connected()
    with pytest.raises(pymysql.OperationalError, match="1045.*with TLS"):
        server.connect(user="u", password="secret")


def test_a_client_that_distrusts_the_certificate_harms_nothing(start_tls, keys, tmp_path):
    server = start_tls("--require-tls")
    (tmp_path / "other").mkdir()
    with pytest.raises(pymysql.OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
        server.connect(**verified(make_certificate(tmp_path / "other")))
    with pytest.raises(pymysql.MySQLError, match="3159"):
        server.connect()
    with server.connect(**verified(keys)) as client:
        assert client.one("SELECT 1") == 1


def test_bad_options_stop_the_start(keys, tmp_path):
    def refusal(*arguments):
        command = [TARN, "serve", "--data", tmp_path / "data", "--port", str(free_port())]
        result = subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=60)
        assert result.returncode != 0
        return result.stderr

    certificate, key = keys
    assert "needs both" in refusal("--require-tls")
    assert "Cannot use --tls-key" in refusal("--tls-cert", certificate, "--tls-key", certificate)
    assert "Cannot use --tls-cert" in refusal("--tls-cert", tmp_path / "none", "--tls-key", key)
    both = ["--tls-cert", certificate, "--tls-key", key]
    assert "under a --file-root" in refusal(*both, "--file-root", tmp_path)
