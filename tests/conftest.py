import gc
import os

import pytest

# moto and botocore keep millions of objects, which the collector would otherwise go through again and again.
gc.set_threshold(200_000, 30, 100)

# moto and boto3 read these when they are imported.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true", AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull, MOTO_EC2_LOAD_DEFAULT_AMIS="false"
)

from bed.azure import Azure  # noqa: E402
from bed.cli import Cli, environment  # noqa: E402
from bed.front import Front  # noqa: E402
from bed.gcp import Gcp  # noqa: E402
from bed.kube import Server  # noqa: E402


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


@pytest.fixture(scope="session")
def front():
    return Front()


@pytest.fixture
def aws(front, cli):
    """An empty account, which `cli` is pointed at."""
    front.reset()
    cli.env = environment(cli.folder, front.url)
    yield front
    assert not front.malformed, front.malformed[0]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("kube"))
    yield started
    started.stop()


@pytest.fixture
def kube(server, cli):
    """A cluster that tests share, each in its own namespaces. `cli` is pointed at it."""
    cli.env["KUBECONFIG"] = str(server.kubeconfig)
    return server


@pytest.fixture(scope="session")
def azure_server():
    started = Azure()
    yield started
    started.stop()


@pytest.fixture
def azure(azure_server, cli):
    """An empty subscription, of which `cli` is an Owner."""
    azure_server.reset()
    cli.env |= azure_server.environment()
    yield azure_server
    assert not azure_server.faults


@pytest.fixture(scope="session")
def gcp_server():
    started = Gcp()
    yield started
    started.stop()


@pytest.fixture
def gcp(gcp_server, cli):
    """An empty project, which `cli` is pointed at."""
    gcp_server.reset()
    cli.env |= gcp_server.environment()
    yield gcp_server
    assert not gcp_server.faults
