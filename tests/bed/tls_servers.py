"""A real etcd and kube-apiserver on loopback, serving a self-signed certificate with the flags that they are given."""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

from .hosted import PROGRAMS
from .kube import free_ports


def self_sign(key, certificate, *options):
    command = [PROGRAMS / "bin" / "openssl", "req", "-x509", "-nodes", "-keyout", key, "-out", certificate, *options]
    subprocess.run(command, check=True, capture_output=True)


@contextmanager
def serving(folder, etcd_flags, apiserver_flags, new_key="rsa:2048"):
    """Yields the addresses of etcd and of the API server."""
    key, certificate, port = folder / "tls.key", folder / "tls.crt", free_ports(4)
    self_sign(key, certificate, "-newkey", *new_key.split(), "-subj", "/CN=testbed", "-addext", "subjectAltName=IP:127.0.0.1")
    secure, plain, peer = f"https://127.0.0.1:{port}", f"http://127.0.0.1:{port + 2}", f"http://127.0.0.1:{port + 3}"
    etcd = [
        "etcd",
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={secure},{plain}",
        f"--advertise-client-urls={plain}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
        f"--cert-file={certificate}",
        f"--key-file={key}",
        *etcd_flags,
    ]
    apiserver = [
        "kube-apiserver",
        f"--etcd-servers={plain}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port + 1}",
        f"--tls-cert-file={certificate}",
        f"--tls-private-key-file={key}",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://127.0.0.1",
        f"--service-account-key-file={certificate}",
        f"--service-account-signing-key-file={key}",
        "--service-cluster-ip-range=10.96.0.0/24",
        "--endpoint-reconciler-type=none",
        *apiserver_flags,
    ]
    with ExitStack() as stack:
        for (program, *flags), ready in ((etcd, "serving client requests"), (apiserver, "Serving securely")):
            log = folder / f"{program}.log"
            process = stack.enter_context(subprocess.Popen([PROGRAMS / "bin" / program, *flags], stderr=stack.enter_context(log.open("w"))))
            stack.callback(process.kill)
            deadline = time.monotonic() + 90
            while ready not in log.read_text():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-2000:]
                time.sleep(0.1)
        socket.create_connection(("127.0.0.1", port + 1)).close()
        yield f"127.0.0.1:{port}", f"127.0.0.1:{port + 1}"
