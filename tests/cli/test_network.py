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

from a2a_iac.cards.fetch import fetch_card
from a2a_iac.cards.rpc import probe, send
from a2a_iac.findings import Refusal
from a2a_iac.network import open_client
from tests.support.agents import Agents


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


@pytest.mark.sweep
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


@pytest.mark.parametrize(
    ("name", "value"), [("NO_PROXY", "fd00::/8,[::1],10.0.0.0/8"), ("ALL_PROXY", "socks5://127.0.0.1:1")]
)
def test_settings_for_other_hosts_do_not_stop_loopback(site, name, value, monkeypatch):
    monkeypatch.setenv(name, value)
    site.one()
    assert "to create" in site.run("plan").out


@pytest.mark.parametrize(
    ("exempt", "direct"),
    [
        *[(entry, True) for entry in ("*", "a.io, 127.0.0.0/8", "127.0.0.1:{port}", "http://127.0.0.1")],
        *[(entry, False) for entry in ("", "fd00::/8", "27.0.0.1", "127.0.0.1:1")],
    ],
)
def test_no_proxy(exempt, direct, monkeypatch):
    with Agents() as agent, Agents() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", exempt.format(port=agent.server_port))
        with open_client(5) as http:
            http.get(agent.card_url("desk"))
    assert (bool(agent.seen), bool(proxy.seen)) == (direct, not direct)


def test_an_agents_refused_certificate_gets_a_hint(tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(self_signed(tmp_path / "agent.pem"))
    with (
        Agents() as agent,
        relay(agent.server_port, lambda c: tls.wrap_socket(c, server_side=True)) as port,
        open_client(5) as http,
    ):
        url = f"https://127.0.0.1:{port}/"
        with pytest.raises(Refusal, match="SSL_CERT_FILE"):
            fetch_card(http, url)
        assert "SSL_CERT_FILE" in probe(http, url, {}, authenticated=True)[0].hint
        assert "SSL_CERT_FILE" in send(http, url, {}, "hi").detail
