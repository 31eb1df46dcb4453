// Puts each question of a JSON Lines file to iam-simulate, and prints its decisions.
import { readFileSync } from "node:fs";
import { runSimulation, runUnsafeSimulation } from "@cloud-copilot/iam-simulate";

const named = (policies) => policies.map((policy, index) => ({ name: `p${index}`, policy }));
const levels = (all = []) => all.map((policies, index) => ({ orgIdentifier: `l${index}`, policies: named(policies) }));

const decisions = [];
for (const line of readFileSync(process.argv[2], "utf8").trim().split("\n")) {
  const { request, ...given } = JSON.parse(line);
  const simulation = {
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
  };
  const answer = await runSimulation(simulation, {});
  // Its reference has only the classic load balancer for the actions that both kinds share.
  const isUntyped = answer.errors?.message === "no.resource.types";
  decisions.push(isUntyped ? runUnsafeSimulation(simulation, {}) : (answer.overallResult ?? "error"));
}
console.log(decisions.join("\n"));
