// Puts each question of a JSON Lines file to iam-simulate, and prints its decisions.
import { readFileSync } from "node:fs";
import { runSimulation } from "@cloud-copilot/iam-simulate";

const named = (policies) => policies.map((policy, index) => ({ name: `p${index}`, policy }));
const levels = (all = []) => all.map((policies, index) => ({ orgIdentifier: `l${index}`, policies: named(policies) }));

const decisions = [];
for (const line of readFileSync(process.argv[2], "utf8").trim().split("\n")) {
  const { request, ...given } = JSON.parse(line);
  const answer = await runSimulation(
    {
      request: {
        principal: request.principal,
        action: request.action,
        resource: { resource: request.resource, accountId: request.resourceAccount },
        contextVariables: request.context,
      },
      identityPolicies: named(given.identity),
      permissionBoundaryPolicies: given.boundary && named([given.boundary]),
      sessionPolicy: given.session,
      resourcePolicy: given.resourcePolicy,
      serviceControlPolicies: levels(given.scps),
      resourceControlPolicies: levels(given.rcps),
    },
    {},
  );
  decisions.push(answer.overallResult ?? "error");
}
console.log(decisions.join("\n"));
