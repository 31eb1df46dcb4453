why: >-
  The RCP refuses every token but those of the listed issuers, as in identity_perimeter_rcp.json of
  aws-samples/data-perimeter-policy-examples. This cluster's issuer is given and is not listed, so no operator can sign
  in. The help names no empty principal.
args: [check, hostedcluster.yaml, --rcp, rcp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [1]
shows:
- [^error, 'sts:AssumeRoleWithWebIdentity']
never:
- ['``']
