import type { Node } from '../../rete/node.js';
import type { PlanNode } from '../contract.js';

/** Describes a node and its inputs. A node that is used twice is spelt out once, to keep the tree small. */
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
