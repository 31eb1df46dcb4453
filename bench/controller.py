"""The operator bringing 200 Services that share a brought group to ready, beside `apply` on the same Services."""

import json
import os
import re
import time
from pathlib import Path
from statistics import median

from measure import TIGHTSHIP, once

SERVICES = 200
ROUNDS = 5


def run(scratch: Path) -> None:
    os.environ |= {"AWS_EC2_METADATA_DISABLED": "true", "MOTO_EC2_LOAD_DEFAULT_AMIS": "false"}
    from bed import account, operator
    from bed.cli import environment
    from bed.front import Front
    from bed.kube import Server

    front, kube = Front(), Server(scratch / "kube")

    def arrange() -> list[str]:
        front.reset()
        network = account.network(front)
        front.client("ec2").create_security_group(GroupName="shared", Description="shared", VpcId=network["vpc"])
        return list(network["nodes"])

    try:
        env = {**environment(scratch, front.url), "KUBECONFIG": str(operator.install(kube))}
        operator.describe_cluster(kube)
        manifests = [operator.service(f"web-{number}", security_groups="shared") for number in range(SERVICES)]
        source, nodes = scratch / "services.json", list[str]()
        infrastructure = kube.request("GET", "/apis/config.openshift.io/v1/infrastructures/cluster")[1]

        def renew_services() -> None:
            for each in manifests:
                kube.on("PATCH", each, {"metadata": {"finalizers": None}})
                kube.on("DELETE", each)
            source.write_text(json.dumps([*(operator.put(kube, each) for each in manifests), infrastructure]))

        def renew_nodes() -> None:
            for instance in nodes:
                kube.on("DELETE", operator.node(instance))
            nodes[:] = arrange()
            for instance in nodes:
                operator.put(kube, operator.node(instance))

        def is_ready() -> bool:
            # Listing the Services takes CPU from the operator, so that waits until the load balancers have their machines.
            operator.eventually(lambda: len(front.sent("RegisterInstancesWithLoadBalancer")) >= SERVICES, 900)
            return all(each["status"]["loadBalancer"] for each in kube.request("GET", "/api/v1/namespaces/shop/services")[1]["items"])

        def one_round() -> tuple[float, float]:
            """The seconds that `apply` takes, and those that the operator takes straight after, on the same new Services."""
            renew_services()
            arrange()
            peer = once([TIGHTSHIP, "apply", source, "--yes"], env, None, (0,))
            renew_nodes()
            started = time.perf_counter()
            running = operator.Operator(scratch / "log", env, "--apply", binary=TIGHTSHIP)
            try:
                operator.eventually(is_ready, 900)
                return peer.wall, time.perf_counter() - started
            finally:
                running.stop()

        def lose_a_node() -> tuple[int, float]:
            """The calls until no load balancer has it, and how long a Service waits that is made as they begin."""
            running = operator.Operator(scratch / "log", env, "--apply", binary=TIGHTSHIP)
            try:
                operator.eventually(lambda: running.metric("reconciles_total", "Service") >= SERVICES, 900)
                front.requests.clear()
                kube.on("DELETE", operator.node(nodes[0]))
                operator.eventually(front.writes)
                started, late = time.perf_counter(), operator.put(kube, operator.service("late", security_groups="shared"))
                operator.eventually(lambda: kube.on("GET", late)[1]["status"]["loadBalancer"])
                wait = time.perf_counter() - started
                operator.eventually(lambda: len(front.sent("DeregisterInstancesFromLoadBalancer")) >= SERVICES, 900)
                time.sleep(2)
                return len(front.requests), wait
            finally:
                running.stop()

        # The first round also pays for moto's loading.
        rounds = [one_round() for _ in range(ROUNDS + 1)][1:]
        writes = len(front.writes())
        running = operator.Operator(scratch / "log", env, "--apply", "--resync", 10, binary=TIGHTSHIP)
        try:
            operator.eventually(lambda: running.metric("reconciles_total", "Service") >= 2 * SERVICES, 900)
            idle = len(front.writes()) - writes
            [peak] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{running.process.pid}/status").read_text())
        finally:
            running.stop()
        calls, wait = lose_a_node()
        ratios = sorted(ours / peer for peer, ours in rounds)
        print(f"  {'apply':34}{median(peer for peer, _ in rounds):8.3f} s wall")
        print(f"  {'operator, to ready':34}{median(ours for _, ours in rounds):8.3f} s wall {int(peak) / 1024:21.0f} MB")
        print(f"  {writes} writes to get there, and {idle} in {2 * SERVICES} passes after that")
        print(f"  a Node leaving: {calls / SERVICES:.2f} calls for each load balancer; a Service made meanwhile was ready in {wait:.2f} s")
        print(f"  wall time: {median(ratios):.2f} times that of one `apply` (from {ratios[0]:.2f} to {ratios[-1]:.2f})")
    finally:
        kube.stop()
