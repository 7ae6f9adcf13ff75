import { shellJob } from './ce.js';

export const WORKFLOWS = { compound: true, schedules: true, minIntervalSeconds: 1 };

/** A DAG of shell scripts, by name. A node may also be `[script, more JDL]`. */
export function dag(nodes, dependencies = '', more = '') {
  const records = Object.entries(nodes).map(
    ([name, node]) => `${name} = [ Description = [ ${shellJob(...[node].flat())} ]; ];`,
  );
  return `Type = "DAG"; ${more}\nNodes = [\n${records.join('\n')}\n];\nDependencies = {${dependencies}};`;
}

export const sweep = (parameters, script, more = '') =>
  shellJob(script, `JobType = "Parametric"; Parameters = ${parameters}; ${more}`);

export const outputOf = (node, index = 0) => `root.Nodes.${node}.Description.OutputSandbox[${index}]`;

/** By name. */
export async function nodesOf(ce, { id }, user = 'ada') {
  const nodes = {};
  for await (const node of ce.client(user).nodes(id)) nodes[node.name] = node;
  return nodes;
}

export const statesOf = async (ce, job) =>
  Object.fromEntries(Object.values(await nodesOf(ce, job)).map(({ name, state }) => [name, state]));
