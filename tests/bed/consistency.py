"""What EC2 does and moto does not: listings that lag behind a create, and client tokens."""

import re
import time
from xml.etree import ElementTree

from .strict import Refusal

NEW_ID = {
    "AllocateAddress": "allocationId",
    "CreateInternetGateway": "internetGatewayId",
    "CreateNatGateway": "natGatewayId",
    "CreateRouteTable": "routeTableId",
    "CreateSecurityGroup": "groupId",
    "CreateSubnet": "subnetId",
    "CreateVpc": "vpcId",
    "CreateVpcEndpoint": "vpcEndpointId",
    "CreateVpcEndpointServiceConfiguration": "serviceId",
    "RunInstances": "instanceId",
}


class Consistency:
    def __init__(self):
        self.made, self.tokens = [], {}

    def repeated(self, request):
        """The first reply to a request with this token, if there was one."""
        token = request.params.get("ClientToken") or request.params.get("CallerReference")
        if (first := self.tokens.get((request.operation, token))) is None:
            return None
        if request.service == "route53":
            raise Refusal("HostedZoneAlreadyExists", status=409)
        if first[0] != request.params:
            raise Refusal("IdempotentParameterMismatch")
        return first[1]

    def note(self, request, reply):
        if token := request.params.get("ClientToken") or request.params.get("CallerReference"):
            self.tokens[request.operation, token] = request.params, (200, reply)
        if name := NEW_ID.get(request.operation):
            self.made.append((time.monotonic(), name, re.search(f"<{name}>(.*?)<", reply.decode()).group(1)))

    def lagging(self, request, reply, seconds):
        """A listing of EC2's without what was made in the last `seconds`."""
        hidden = {(name, id) for when, name, id in self.made if time.monotonic() < when + seconds}
        if not hidden or request.service != "ec2" or not request.operation.startswith("Describe"):
            return reply
        root = ElementTree.fromstring(re.sub(rb' xmlns="[^"]*"', b"", reply))
        for listing in [*root, *root.iter("instancesSet")]:
            listing[:] = [item for item in listing if not any(item.findtext(name) == id for name, id in hidden)]
        return ElementTree.tostring(root)
