import type { Node } from '../../rete/node.js';
import type { PlanNode } from '../contract.js';

/** A node that the rule uses twice is spelt out once, or a plan could be far larger than its network. */
export function describePlan(node: Node, rule: string, seen = new Set<Node>()): PlanNode {
  const again = seen.has(node) && node.inputs.length > 0;
  seen.add(node);
  return {
    description: node.description + (again ? ' (as above)' : ''),
    size: node.operator.size,
    sharedWith: [...node.users].filter((user) => user !== rule),
    inputs: again ? [] : node.inputs.map((input) => describePlan(input, rule, seen)),
  };
}
