"""Proxies and certificates, as a company's network has them. Real processes, since trust is loaded once."""

import datetime
import ipaddress
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return path


@contextmanager
def relay(port, greet):
    """Pass each connection on to a loopback port, after `greet` has had it."""

    class Handler(BaseRequestHandler):
        def handle(self):
            with (
                suppress(OSError),
                greet(self.request) as near,
                socket.create_connection(("127.0.0.1", port)) as far,
            ):
                while data := (source := select.select([near, far], [], [])[0][0]).recv(65536):
                    (far if source is near else near).sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def test_a_proxy_and_a_private_certificate_are_honoured(site, sb, tmp_path, monkeypatch):
    certificate, tunnels = self_signed(tmp_path / "instance.pem"), []
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)

    def tunnel(connection):
        tunnels.append(connection.recv(65536).split()[0])
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return connection

    def run(*arguments):
        return site.start(*arguments).communicate(timeout=60)[0]

    with (
        relay(sb.port, lambda c: tls.wrap_socket(c, server_side=True)) as secure,
        relay(secure, tunnel) as proxy,
    ):
        site.environment("dev", sb, instance=f"https://127.0.0.1:{secure}")
        site.one()
        assert "CERTIFICATE_VERIFY_FAILED" in run("plan")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy}")
        assert "Apply complete" in run("apply", "--yes")
        assert set(tunnels) == {b"CONNECT"}
        tunnels.clear()
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert "No changes" in run("plan")
        assert not tunnels


@pytest.mark.parametrize("proxy", ["ftp://me:canary@127.0.0.1:1", "http://me:canary@127.0.0.1:port"])
def test_an_unusable_proxy_is_explained(site, proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    refusal = site.plan(code=1).text
    assert "HTTPS_PROXY" in refusal
    assert "canary" not in refusal
