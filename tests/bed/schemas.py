"""Schemas for the fields of OpenShift's kinds that the operator touches, so that the server refuses or prunes a wrong one."""

TEXT, TIME = {"type": "string"}, {"type": "string", "format": "date-time"}


def fields(required=(), is_open=False, **properties):
    """An object with these fields. An open one also keeps those that nothing here reads."""
    more = {"x-kubernetes-preserve-unknown-fields": True} if is_open else {}
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {}), **more}


def list_of(item):
    return {"type": "array", "items": item}


CONDITION = fields(
    ("type", "status", "reason", "message", "lastTransitionTime"),
    type=TEXT | {"maxLength": 316},
    status=TEXT | {"enum": ["True", "False", "Unknown"]},
    reason=TEXT | {"pattern": "^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$"},
    message=TEXT | {"maxLength": 32768},
    lastTransitionTime=TIME,
    observedGeneration={"type": "integer", "minimum": 0},
)
CONDITIONS = list_of(CONDITION) | {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]}
TAGS = list_of(fields(("key", "value"), key=TEXT, value=TEXT))
ENDPOINTS = list_of(fields(name=TEXT, url=TEXT))
OPEN = fields(is_open=True)

SCHEMAS = {
    "Infrastructure": fields(
        spec=OPEN,
        status=fields(
            infrastructureName=TEXT,
            apiServerURL=TEXT,
            apiServerInternalURI=TEXT,
            platformStatus=fields(type=TEXT, aws=fields(region=TEXT, resourceTags=TAGS, serviceEndpoints=ENDPOINTS)),
        ),
    ),
    "CredentialsRequest": fields(
        spec=fields(("secretRef",), secretRef=fields(name=TEXT, namespace=TEXT), serviceAccountNames=list_of(TEXT), providerSpec=OPEN)
    ),
    "HostedCluster": fields(
        spec=fields(is_open=True, infraID=TEXT, issuerURL=TEXT, pausedUntil=TEXT, dns=fields(is_open=True, baseDomain=TEXT), platform=OPEN),
        status=fields(conditions=CONDITIONS),
    ),
    "HostedControlPlane": fields(spec=fields(is_open=True, pausedUntil=TEXT)),
    "AWSEndpointService": fields(
        spec=fields(("networkLoadBalancerName",), networkLoadBalancerName=TEXT, subnetIDs=list_of(TEXT), resourceTags=TAGS),
        status=fields(
            endpointServiceName=TEXT, endpointID=TEXT, dnsNames=list_of(TEXT), dnsZoneID=TEXT, securityGroupID=TEXT, conditions=CONDITIONS
        ),
    ),
}
