import { useMemo } from 'preact/hooks';
import { listed } from '../../base/listed.js';
import type { JobDetails, JobNode, NodePage } from '../../ce-server/rest/schemas.js';
import { get, jobPath } from '../api/request.js';
import { useLoaded } from '../api/use-resource.js';
import { count, counted } from '../format.js';
import { isLive, lookOf, StateBadge } from '../jobs/states.js';
import { KINDS, progressOf, type Workflow } from '../jobs/workflow.js';
import { go, jobLink } from '../route.js';
import { Loaded } from '../ui/feedback.js';
import { CheckFilter, SearchFilter } from '../ui/filters.js';
import { Card, Empty } from '../ui/layout.js';
import { Legend, Meter } from '../ui/meter.js';
import { Table } from '../ui/table.js';
import { Tiles } from '../ui/tiles.js';
import { Graph } from './graph.js';

const PAGE_SIZE = 1000;
const MAX_NAMED = 3;
const FIRST_ROWS = 12;

async function allNodes(id: string, signal: AbortSignal): Promise<JobNode[]> {
  const nodes: JobNode[] = [];
  for (let cursor: string | null = '0'; cursor !== null;) {
    const page: NodePage = await get(`${jobPath(id)}/nodes`, { cursor, limit: PAGE_SIZE }, signal);
    nodes.push(...page.nodes);
    cursor = page.next;
  }
  return nodes;
}

function NodeTable({
  nodes,
  isDag,
  query,
}: {
  nodes: readonly JobNode[];
  isDag: boolean;
  query: URLSearchParams;
}) {
  const [wanted, onlyFailed] = [query.get('node')?.trim().toLowerCase() ?? '', query.has('failed')];
  const rows = useMemo(
    () =>
      nodes
        .filter((node) => !onlyFailed || lookOf(node).tone === 'bad')
        .filter((node) => `${node.name} ${node.id} ${lookOf(node).label}`.toLowerCase().includes(wanted)),
    [nodes, wanted, onlyFailed],
  );
  return (
    <>
      {(nodes.length > FIRST_ROWS || rows.length < nodes.length) && (
        <div class="filters">
          <SearchFilter name="node" label="Find a node" hint="Name, id or state" />
          <CheckFilter name="failed" label="Only those that failed" />
        </div>
      )}
      {rows.length === 0 ? (
        <Empty title="No node matches" />
      ) : (
        <Table
          label="Nodes"
          rows={rows}
          keyOf={({ name }) => name}
          first={FIRST_ROWS}
          columns={[
            { head: 'Node', cell: ({ id, name }) => <a href={jobLink(id)}>{name}</a> },
            { head: 'State', class: 'tight', cell: (node) => <StateBadge of={node} /> },
            isDag && { head: 'After', cell: ({ after }) => listed(after, MAX_NAMED) },
            { head: 'Reason', class: 'extra', cell: ({ reason }) => <small>{reason}</small> },
            { head: 'Attempts', class: 'number extra', cell: ({ attempts }) => attempts },
          ]}
        />
      )}
    </>
  );
}

export function Nodes({
  job,
  workflow,
  query,
}: {
  job: JobDetails;
  workflow: Workflow;
  query: URLSearchParams;
}) {
  const { total } = workflow.nodes;
  // The counts above the picture are always fresh; a large picture follows them at a pace that suits its size.
  const everyMs = isLive(job) ? Math.max(1500, 2 * total) : undefined;
  const found = useLoaded(job.endedAt ?? '', (signal) => allNodes(job.id, signal), everyMs);
  const isDag = workflow.kind === 'dag';
  return (
    <Card
      title={`${KINDS[workflow.kind]} of ${counted(total, workflow.schedule ? 'run' : 'node')}`}
      actions={<Legend of={progressOf(workflow)} format={count} />}
    >
      <Meter parts={progressOf(workflow)} />
      <Loaded of={found}>
        {(nodes) =>
          nodes.length === 0 ? (
            <Empty title="Nothing has run yet" />
          ) : (
            <>
              {isDag ? (
                <Graph nodes={nodes} />
              ) : (
                <Tiles
                  label={`${counted(nodes.length, 'node')}, a square each`}
                  items={nodes}
                  toneOf={(node) => lookOf(node).tone}
                  describe={(node) => `${node.name}: ${lookOf(node).label}`}
                  onPick={({ id }) => go(jobLink(id))}
                />
              )}
              <NodeTable nodes={nodes} isDag={isDag} query={query} />
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
