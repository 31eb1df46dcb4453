"""Holds `tls probe` to `openssl s_client`, over seeded set-ups of `openssl s_server`."""

import random
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from bed.cli import ROOT
from bed.hosted import PROGRAMS
from bed.kube import free_ports
from bed.tls_servers import self_sign
from test_tls import CBC, RSA, asking_for

OPENSSL = PROGRAMS / "bin" / "openssl"
KEYS = {
    "rsa": "rsa:2048",
    "pss": "rsa-pss -pkeyopt rsa_keygen_bits:2048 -pkeyopt rsa_pss_keygen_md:sha384 -pkeyopt rsa_pss_keygen_mgf1_md:sha384 -sha384",
    "p256": "ec -pkeyopt ec_paramgen_curve:P-256",
    "p521": "ec -pkeyopt ec_paramgen_curve:P-521",
    "brainpool": "ec -pkeyopt ec_paramgen_curve:brainpoolP256r1",
    "ed25519": "ed25519",
    "ed448": "ed448",
}
SUITES = ["ECDHE-RSA-AES128-GCM-SHA256", "ECDHE-RSA-AES128-SHA", "ECDHE-ECDSA-AES128-GCM-SHA256", "ECDHE-ECDSA-AES256-SHA", "AES128-SHA"]
IANA = {
    line.split()[2]: line.split()[1] for line in (ROOT / "crates/tls/data/suites.txt").read_text().splitlines() if len(line.split()) == 3
}
CURVES = "x25519:P-256:P-384:P-521:brainpoolP256r1"


@contextmanager
def server(folder, keys, *flags):
    for name in keys:
        self_sign(folder / f"{name}.key", folder / f"{name}.crt", "-subj", f"/CN={name}", "-newkey", *KEYS[name].split())
    pairs = [(f"-{d}cert", folder / f"{name}.crt", f"-{d}key", folder / f"{name}.key") for d, name in zip(("", "d"), keys, strict=False)]
    port = free_ports(1)
    command = [OPENSSL, "s_server", "-www", "-accept", f"127.0.0.1:{port}", *[word for pair in pairs for word in pair], *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None
                time.sleep(0.02)
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()


def connects(address, *flags):
    command = [OPENSSL, "s_client", "-connect", address, "-groups", CURVES, *flags]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode == 0


@pytest.mark.parametrize("seed", range(24))
def test_the_probe_finds_what_openssl_can_connect_with(cli, seed):
    chance = random.Random(seed)
    keys = [list(KEYS)[seed % len(KEYS)]]
    keys += ["rsa"] * (keys != ["rsa"] and chance.random() < 0.4)
    suites = chance.sample(SUITES, chance.randint(1, 4))
    versions = chance.choice([[], ["-tls1_2"], ["-tls1_3"], ["-min_protocol", "TLSv1"]])
    with server(cli.folder, keys, "-cipher", ":".join(suites) + chance.choice(["", ":@SECLEVEL=0"]), *versions) as address:
        result = cli.json("tls", "probe", address, code=None)
        older = {"TLSv1.0": "-tls1", "TLSv1.1": "-tls1_1", "TLSv1.2": "-tls1_2"}
        real = {
            (name, IANA[each])
            for name, flag in older.items()
            for each in suites
            if connects(address, flag, "-cipher", f"{each}:@SECLEVEL=0")
        }
        has_tls13 = connects(address, "-tls1_3")
    [found] = result.json["endpoints"]
    assert {(name, each) for name in older for each in found["versions"].get(name, [])} == real, (keys, suites, versions)
    assert ("TLSv1.3" in found["versions"]) == has_tls13
    works = bool(real) or has_tls13
    assert (result.code == 0) == works == bool(found["certificates"]), result.out
    assert not works or not found["unknown"]


def test_old_versions_that_openssl_refuses_with_an_internal_error_count_as_refused(cli):
    policy = asking_for(cli, minVersion="VersionTLS12", cipherSuites=[RSA, CBC])
    with server(cli.folder, ["rsa"], "-cipher", "ECDHE-RSA-AES128-GCM-SHA256:ECDHE-RSA-AES128-SHA") as address:
        assert not connects(address, "-tls1_1", "-cipher", "ALL:@SECLEVEL=0")
        assert not cli.json("tls", "probe", address, "--against", policy).json["endpoints"][0]["unknown"]


def test_a_pss_certificate_that_is_bound_to_sha384_is_within_the_profile(cli):
    with server(cli.folder, ["pss"], "-min_protocol", "TLSv1.2", "-cipher", "ECDHE+AESGCM") as address:
        assert connects(address, "-tls1_2") and connects(address, "-tls1_3")
        cli("tls", "probe", address, "--against", asking_for(cli, profile="Intermediate"))


def test_a_suite_that_only_a_brainpool_certificate_serves_is_held_to_the_policy(cli):
    weak = "ECDHE-ECDSA-AES128-SHA"
    flags = ("-min_protocol", "TLSv1.2", "-groups", "P-256:brainpoolP256r1", "-cipher", f"ECDHE-RSA-AES128-GCM-SHA256:{weak}")
    with server(cli.folder, ["rsa", "brainpool"], *flags) as address:
        assert connects(address, "-tls1_2", "-cipher", weak)
        result = cli.json("tls", "probe", address, "--against", asking_for(cli, profile="Intermediate"), code=1)
    assert IANA[weak] in str(result.findings("tls-outside-policy"))


def test_a_server_that_accepts_nothing_is_no_pass(cli):
    with server(cli.folder, ["rsa"], "-tls1_2", "-cipher", "ECDHE-ECDSA-AES128-GCM-SHA256") as address:
        assert not connects(address)
        result = cli.json("tls", "probe", address, code=None)
    assert result.code in (1, 3) and any(each["severity"] != "note" for each in result.json["findings"])


def test_the_test_beds_api_server_is_healthy(kube, cli):
    assert cli.json("tls", "probe", f"127.0.0.1:{kube.port}").json["findings"] == []
