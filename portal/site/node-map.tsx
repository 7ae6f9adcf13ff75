import { useMemo } from 'preact/hooks';
import type { SiteNode } from '../../ce-server/rest/schemas.js';
import { useResource } from '../api/use-resource.js';
import { counted, size } from '../format.js';
import { Disclosure } from '../ui/disclosure.js';
import { Loaded } from '../ui/feedback.js';
import { SearchFilter, setFilter } from '../ui/filters.js';
import { Card, Empty } from '../ui/layout.js';
import { Legend } from '../ui/meter.js';
import { Table } from '../ui/table.js';
import { Tiles } from '../ui/tiles.js';
import { describe, loadOf, modelsOf, Node, usesOf } from './node.js';

/** Past this, a node is one square. */
const MAX_DRAWN_IN_FULL = 120;
const LOADS = [
  { tone: 'busy', label: 'full' },
  { tone: 'wait', label: 'partly used' },
  { tone: 'good', label: 'free' },
  { tone: 'bad', label: 'down' },
] as const;
const DEVICES = [{ tone: 'busy', label: 'used' }, LOADS[2], LOADS[3]] as const;

const byName = new Intl.Collator(undefined, { numeric: true });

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
