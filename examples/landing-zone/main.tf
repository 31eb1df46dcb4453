data "aws_organizations_organization" "corp" {}

resource "aws_organizations_organizational_unit" "prod" {
  name      = "Prod"
  parent_id = data.aws_organizations_organization.corp.roots[0].id
}

resource "aws_organizations_account" "payments" {
  name      = "payments-prod"
  email     = "payments@example.com"
  parent_id = aws_organizations_organizational_unit.prod.id
}

data "aws_iam_policy_document" "network" {
  statement {
    sid       = "NoInternetGateway"
    effect    = "Deny"
    actions   = ["ec2:CreateInternetGateway"]
    resources = ["*"]
  }
}

resource "aws_organizations_policy" "network" {
  name    = "network"
  content = data.aws_iam_policy_document.network.json
}

resource "aws_organizations_policy_attachment" "network" {
  policy_id = aws_organizations_policy.network.id
  target_id = aws_organizations_organizational_unit.prod.id
}
