why: >-
  Only credentials that Lambda gives a function carry this key (the Lambda guide, on the source function's ARN), and no
  part of a cluster has those. So the statement, shaped like network_perimeter_lambda_scp.json of
  aws-samples/data-perimeter-policy-examples, gives no finding for the operators.
args: [check, install-config.yaml, --scp, scp.json, --caller, 'arn:aws:iam::111122223333:role/installer']
exit: [0]
never:
- [^(error|warning), cloud-controller|machine-api|ingress-operator]
