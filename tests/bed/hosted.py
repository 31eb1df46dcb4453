"""Arranging a hosted cluster, and running OpenTofu on an export."""

import os
import subprocess

import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from . import account
from .cli import EXAMPLES, ROOT

HOSTED, REQUESTS, LINK = (EXAMPLES / name for name in ("hostedcluster-private.yaml", "credentials-requests.yaml", "endpoint-service.yaml"))
PROGRAMS = ROOT / ".testbed" / "programs"
ISSUER = "oidc.example.com/orders-x7k2p"
PROVIDER = f"arn:aws:iam::111122223333:oidc-provider/{ISSUER}"


def cluster(brought=True, **aws):
    document = yaml.safe_load(HOSTED.read_text())
    document["spec"]["platform"]["aws"] |= aws
    if not brought:
        del document["spec"]["platform"]["aws"]["rolesRef"]
    return document


def trusting(subject="system:serviceaccount:*", provider=PROVIDER):
    return account.policy(
        {
            "Effect": "Allow",
            "Principal": {"Federated": provider},
            "Action": "sts:AssumeRoleWithWebIdentity",
            "Condition": {"StringLike": {f"{ISSUER}:sub": subject}},
        }
    )


def brought_roles(aws, **exceptions):
    for key, arn in cluster()["spec"]["platform"]["aws"]["rolesRef"].items():
        trust = trusting(["system:serviceaccount:kube-system:*", "system:serviceaccount:openshift-*"])
        account.role(aws, arn.rsplit("/")[-1], **{"Path": "/corp/openshift/", "trust": trust, **exceptions.get(key, {})})


def tofu(folder, env):
    """Initialises OpenTofu in `folder` with the installed providers, and returns its command and environment."""
    mirror = folder / "mirror"
    for provider in (PROGRAMS / "plugins").glob("*/hashicorp/*/*/*"):
        link = mirror.joinpath("registry.opentofu.org", *provider.parts[-4:])
        link.parent.mkdir(parents=True)
        link.symlink_to(provider)
    command, env = [PROGRAMS / "bin" / "tofu", f"-chdir={folder}"], {**env, "CHECKPOINT_DISABLE": "1", "AWS_S3_USE_PATH_STYLE": "true"}
    run([*command, "init", "-no-color", f"-plugin-dir={mirror}"], env)
    return command, env


def run(command, env):
    done = subprocess.run(command, env={**env, "TMPDIR": os.environ.get("TMPDIR", "/tmp")}, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def public_key(cli):
    key = rsa.generate_private_key(65537, 2048).public_key()
    return cli.file("signer.public", key.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo))
