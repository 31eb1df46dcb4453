why: >-
  A pod that exchanges its token is no principal yet and has no `aws:PrincipalArn` (IAM User Guide, global condition
  keys), so no exemption by that key can work. The help names something that the request has, such as the cluster's
  issuer or the roles as the resource.
args: [check, install-config.yaml, --rcp, rcp.json, --caller, 'arn:aws:iam::111122223333:role/cluster-builder']
exit: [1]
shows:
- [^error, 'sts:AssumeRoleWithWebIdentity']
never:
- ['``']
- ['"help": "(\\.|[^"\\])*ArnNotLike.{0,12}aws:PrincipalArn', AssumeRoleWithWebIdentity]
