enable: true
organizationalUnits: [{name: Prod}, {name: Test}]
serviceControlPolicies:
- {name: Root, policy: Root.json, deploymentTargets: {organizationalUnits: [Root]}}
- {name: Prod, policy: Prod.json, deploymentTargets: {organizationalUnits: [Prod]}}
- {name: Test, policy: Test.json, deploymentTargets: {organizationalUnits: [Test]}}
