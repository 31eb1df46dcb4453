"""The account's own settings that moto does not keep."""

import json
from dataclasses import dataclass, field

from .strict import Refusal

DEFAULT_QUOTAS = {"L-F678F1CE": 5, "L-0263D0A3": 5, "L-1216C47A": 1152, "L-69A177A2": 50}


@dataclass
class Defaults:
    ebs_key: str = "alias/aws/ebs"
    metadata: dict = field(default_factory=dict)
    quotas: dict = field(default_factory=dict)
    # The organisation's effective policies, by their type.
    effective: dict = field(default_factory=dict)

    def answer(self, request):
        """The reply's body, if the request is for one of these."""
        operation = request.operation
        if request.service == "service-quotas":
            limit = (self.quotas if operation == "GetServiceQuota" else DEFAULT_QUOTAS).get(request.params["QuotaCode"])
            if limit is None:
                raise Refusal("NoSuchResourceException", "no value is applied")
            return json.dumps({"Quota": {**request.params, "Value": float(limit)}}).encode()
        if operation == "DescribeEffectivePolicy":
            if (content := self.effective.get(request.params["PolicyType"])) is None:
                raise Refusal("EffectivePolicyNotFoundException")
            return json.dumps({"EffectivePolicy": {**request.params, "PolicyContent": json.dumps(content)}}).encode()
        level = "".join(f"<{name}>{value}</{name}>" for name, value in self.metadata.items())
        own = {
            "GetEbsDefaultKmsKeyId": f"<kmsKeyId>{self.ebs_key}</kmsKeyId>",
            "GetInstanceMetadataDefaults": f"<accountLevel>{level}</accountLevel>",
        }
        return f"<{operation}Response>{own[operation]}</{operation}Response>".encode() if operation in own else None
