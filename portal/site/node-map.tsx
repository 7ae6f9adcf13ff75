import { useMemo } from 'preact/hooks';
import type { SiteNode } from '../../ce-server/rest/schemas.js';
import { useResource } from '../api/use-resource.js';
import { counted, size } from '../format.js';
import { Disclosure } from '../ui/disclosure.js';
import { Loaded } from '../ui/feedback.js';
import { SearchFilter, setFilter } from '../ui/filters.js';
import { Card, Empty } from '../ui/layout.js';
import { Legend, Meter } from '../ui/meter.js';
import { Table } from '../ui/table.js';
import { Tiles } from '../ui/tiles.js';
import type { Tone } from '../ui/tone.js';
import { modelName } from './stock.js';

/** Past this, a node is one square. */
const MAX_DRAWN_IN_FULL = 120;
const MAX_PIPS = 32;
const LOADS = [
  { tone: 'busy', label: 'full' },
  { tone: 'wait', label: 'partly used' },
  { tone: 'good', label: 'free' },
  { tone: 'bad', label: 'down' },
] as const;
const DEVICES = [{ tone: 'busy', label: 'used' }, LOADS[2], LOADS[3]] as const;

const byName = new Intl.Collator(undefined, { numeric: true });
const modelsOf = ({ accelerators }: SiteNode) => accelerators.map(modelName).join(', ');
const usesOf = ({ accelerators }: SiteNode) =>
  accelerators.map((each) => `${each.used} of ${each.total} ${modelName(each)}`);
const describe = (node: SiteNode) =>
  `${node.name}: ${node.isUp ? '' : 'down, '}${[...usesOf(node), `${node.cpus.used} of ${node.cpus.total} CPUs`].join(', ')} used`;

function loadOf({ isUp, cpus, accelerators }: SiteNode): Tone {
  if (!isUp) return 'bad';
  const stocks = accelerators.length > 0 ? accelerators : [cpus];
  if (cpus.used >= cpus.total || stocks.every(({ used, total }) => used >= total)) return 'busy';
  return stocks.some(({ used }) => used > 0) ? 'wait' : 'good';
}

/** A pip for each GPU, or a bar of the CPUs where there are none. */
function Node({ node }: { node: SiteNode }) {
  const unused: Tone = node.isUp ? 'good' : 'bad';
  const stocks = node.accelerators.length > 0 ? node.accelerators : [node.cpus];
  const sum = (key: 'used' | 'total') => stocks.reduce((all, stock) => all + stock[key], 0);
  const [used, total] = [sum('used'), sum('total')];
  return (
    <li class="node" data-tone={node.isUp ? undefined : 'bad'} title={describe(node)}>
      <b class="clipped">{node.name}</b>
      <small class="clipped">{node.isUp ? modelsOf(node) || counted(node.cpus.total, 'CPU') : 'Down'}</small>
      <div role="img" aria-label={describe(node)}>
        {node.accelerators.length > 0 && total <= MAX_PIPS ? (
          <div class="pips">
            {Array.from({ length: total }, (_, index) => (
              <i key={index} data-tone={index < used ? 'busy' : unused} />
            ))}
          </div>
        ) : (
          <Meter
            parts={[
              { tone: 'busy', label: 'used', value: used },
              { tone: unused, label: 'unused', value: total - used },
            ]}
          />
        )}
      </div>
    </li>
  );
}

function Nodes({ all, queue, search }: { all: readonly SiteNode[]; queue: string | null; search: string }) {
  const nodes = useMemo(() => {
    const wanted = search.trim().toLowerCase();
    return all
      .filter((node) => !queue || node.queues.includes(queue))
      .filter((node) =>
        `${node.name} ${modelsOf(node)} ${node.isUp ? '' : 'down'}`.toLowerCase().includes(wanted),
      )
      .sort((a, b) => byName.compare(a.name, b.name));
  }, [all, queue, search]);
  if (nodes.length === 0)
    return <Empty title={all.length > 0 ? 'No node matches' : 'No nodes are known yet'} />;
  const isFull = nodes.length <= MAX_DRAWN_IN_FULL;
  return (
    <>
      {isFull ? (
        <ul class="node-map">
          {nodes.map((node) => (
            <Node key={node.name} node={node} />
          ))}
        </ul>
      ) : (
        <Tiles
          label={`${counted(nodes.length, 'node')}, a square each`}
          items={nodes}
          toneOf={loadOf}
          describe={describe}
          onPick={({ name }) => setFilter('node', name)}
        />
      )}
      <Legend of={isFull ? DEVICES : LOADS} />
      <Disclosure label="Show as a table">
        <Table
          label="Nodes"
          rows={nodes}
          first={50}
          columns={[
            { head: 'Node', cell: ({ name }) => name },
            { head: 'State', class: 'tight', cell: ({ isUp }) => (isUp ? 'Up' : 'Down') },
            { head: 'Queues', class: 'extra', cell: ({ queues }) => queues.join(', ') },
            { head: 'Accelerators used', cell: (node) => usesOf(node).join(', ') },
            { head: 'CPUs used', class: 'number', cell: ({ cpus }) => `${cpus.used} of ${cpus.total}` },
            { head: 'Memory', class: 'number extra', cell: ({ memoryMiB }) => size(memoryMiB * 2 ** 20) },
          ]}
        />
      </Disclosure>
    </>
  );
}

export function NodeMap({ query }: { query: URLSearchParams }) {
  const found = useResource<{ nodes: SiteNode[] }>('/site/nodes', {}, 15_000);
  return (
    <Card title="Nodes" actions={<SearchFilter name="node" label="Find" hint="Name, model, down" />}>
      <Loaded of={found}>
        {({ nodes }) => <Nodes all={nodes} queue={query.get('queue')} search={query.get('node') ?? ''} />}
      </Loaded>
    </Card>
  );
}
