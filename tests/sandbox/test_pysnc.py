"""ServiceNow's own client is a check on the wire format that owes nothing to this project."""

import select
import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from pysnc import ServiceNowClient


@pytest.fixture
def pem(tmp_path):
    """A self-signed certificate for 127.0.0.1, and its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "sandbox")])
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    path = tmp_path / "sandbox.pem"
    path.write_bytes(certificate.public_bytes(Encoding.PEM) + private)
    return str(path)


@pytest.fixture
def https_url(sb, pem):
    """pysnc accepts only https, so a TLS relay stands in front of the sandbox."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)

    class Relay(BaseRequestHandler):
        def handle(self):
            with (
                context.wrap_socket(self.request, server_side=True) as client,
                socket.create_connection(("127.0.0.1", sb.port)) as sandbox,
            ):
                while True:
                    source = select.select([client, sandbox], [], [])[0][0]
                    if not (data := source.recv(65536)):
                        return
                    (sandbox if source is client else client).sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"https://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def test_pysnc_creates_pages_batch_updates_and_deletes(sb, https_url, pem):
    client = ServiceNowClient(https_url, ("admin", "sandbox"), verify=pem)
    client.session.trust_env = False
    for number in range(7):
        record = client.GlideRecord("sys_alias")
        record.initialize()
        record.name = f"alias {number}"
        assert record.insert()

    def query():
        records = client.GlideRecord("sys_alias", batch_size=3)
        records.add_query("name", "STARTSWITH", "alias")
        records.query()
        return records

    records = query()
    assert sorted(record.get_value("id") for record in records) == [f"alias_{n}" for n in range(7)]
    assert [request.method for request in sb.requests].count("GET") == 3

    for record in records:
        record.is_internal = True
    assert records.update_multiple()
    assert sb.requests[-1].batch_items == len(sb.rows("sys_alias", is_internal=True)) == 7

    records = query()
    assert records.next() and records.delete()
    assert query().delete_multiple()
    assert not sb.rows("sys_alias")
    client.session.close()
