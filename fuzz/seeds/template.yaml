Parameters:
  Admin: {Type: String, Default: network-admin}
Resources:
  Prod: {Type: "AWS::Organizations::OrganizationalUnit", Properties: {Name: Prod, ParentId: r-ab12}}
  Test: {Type: "AWS::Organizations::OrganizationalUnit", Properties: {Name: Test, ParentId: r-ab12}}
  Shop:
    Type: AWS::Organizations::Account
    Properties:
      AccountName: shop
      ParentIds:
      - !Ref Prod
  NoGateway:
    Type: AWS::Organizations::Policy
    Properties:
      Type: SERVICE_CONTROL_POLICY
      TargetIds: [r-ab12]
      Content: {Version: '2012-10-17', Statement: [{Sid: NoGateway, Effect: Deny, Action: ec2:CreateInternetGateway, Resource: '*', Condition: {ArnNotLike: {aws:PrincipalArn: !Sub 'arn:${AWS::Partition}:iam::*:role/${Admin}'}}}]}
  NoVpc:
    Type: AWS::Organizations::Policy
    Properties:
      Type: SERVICE_CONTROL_POLICY
      TargetIds: [!GetAtt Prod.Id]
      Content: {Version: '2012-10-17', Statement: [{Sid: NoVpc, Effect: Deny, Action: !Join [':', [ec2, CreateVpc]], Resource: '*', Condition: {}}]}
  NoSubnet:
    Type: AWS::Organizations::Policy
    Properties:
      Type: SERVICE_CONTROL_POLICY
      TargetIds: [!Ref Test]
      Content: {Version: '2012-10-17', Statement: [{Sid: NoSubnet, Effect: Deny, Action: ec2:CreateSubnet, Resource: '*', Condition: {}}]}
