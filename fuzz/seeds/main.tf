variable "admin" { default = "network-admin" }
variable "root" { default = "r-ab12" }
locals {
  units  = toset(["Prod", "Test"])
  exempt = ["arn:aws:iam::*:role/${var.admin}"]
}
resource "aws_organizations_organizational_unit" "unit" {
  for_each  = local.units
  name      = each.key
  parent_id = var.root
}
resource "aws_organizations_account" "shop" {
  name      = "shop"
  email     = "shop@example.com"
  parent_id = aws_organizations_organizational_unit.unit["Prod"].id
}
data "aws_iam_policy_document" "network" {
  dynamic "statement" {
    for_each = { NoGateway = "ec2:CreateInternetGateway" }
    content {
      sid       = statement.key
      effect    = "Deny"
      actions   = [statement.value]
      resources = ["*"]
      condition {
        test     = "ArnNotLike"
        variable = "aws:PrincipalArn"
        values   = local.exempt
      }
    }
  }
}
resource "aws_organizations_policy" "p" {
  name    = "p"
  content = data.aws_iam_policy_document.network.json
}
