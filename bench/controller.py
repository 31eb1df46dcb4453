"""The operator bringing 200 Services that share a brought group to ready, beside `apply` on the same Services."""

import json
import os
import re
import time
from pathlib import Path

from measure import TIGHTSHIP, measure

SERVICES = 200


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
        made = [operator.put(kube, operator.service(f"web-{number}", security_groups="shared")) for number in range(SERVICES)]
        source = scratch / "services.json"
        source.write_text(json.dumps([*made, kube.request("GET", "/apis/config.openshift.io/v1/infrastructures/cluster")[1]]))
        # The first run also pays for moto's loading, which the median leaves out.
        peer = measure("apply", [TIGHTSHIP, "apply", source, "--yes"], runs=3, env=env, before=arrange)
        nodes = arrange()
        for instance in nodes:
            operator.put(kube, operator.node(instance))

        def is_ready() -> bool:
            # Listing the Services takes CPU from the operator, so that waits until the load balancers have their machines.
            operator.eventually(lambda: len(front.sent("RegisterInstancesWithLoadBalancer")) >= SERVICES, 900)
            return all(each["status"]["loadBalancer"] for each in kube.request("GET", "/api/v1/namespaces/shop/services")[1]["items"])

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

        started = time.perf_counter()
        running = operator.Operator(scratch / "log", env, "--apply", "--resync", 60, binary=TIGHTSHIP)
        try:
            operator.eventually(is_ready, 900)
            wall, writes, passes = time.perf_counter() - started, len(front.writes()), running.metric("reconciles_total", "Service")
            operator.eventually(lambda: is_ready() and running.metric("reconciles_total", "Service") >= passes + 2 * SERVICES, 900)
            idle = len(front.writes()) - writes
            [peak] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{running.process.pid}/status").read_text())
        finally:
            running.stop()
        calls, wait = lose_a_node()
        print(f"  {'operator, to ready':34}{wall:8.3f} s wall {int(peak) / 1024:21.0f} MB")
        print(f"  {writes} writes to get there, and {idle} in {2 * SERVICES} passes after that")
        print(f"  a Node leaving: {calls / SERVICES:.2f} calls for each load balancer; a Service made meanwhile was ready in {wait:.2f} s")
        print(f"  wall time: {wall / peer.wall:.1f} times that of one `apply`")
    finally:
        kube.stop()
