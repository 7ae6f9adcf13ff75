import type { Site } from '../../ce-server/rest/schemas.js';
import { useResource } from '../api/use-resource.js';
import { count, counted, sentence } from '../format.js';
import { Loaded, Notice } from '../ui/feedback.js';
import { SelectFilter } from '../ui/filters.js';
import { Page } from '../ui/layout.js';
import { History } from './history.js';
import { Models } from './models.js';
import { NodeMap } from './node-map.js';
import { Queues } from './queues.js';

const summaryOf = ({ nodes, jobs }: Pick<Site, 'nodes' | 'jobs'>) =>
  `${counted(nodes.total, 'node')}${nodes.down > 0 ? `, ${count(nodes.down)} down` : ''} · ${counted(jobs.running, 'job')} running, ${count(jobs.waiting)} waiting`;

export function SitePage({ query }: { query: URLSearchParams }) {
  const found = useResource<Site>('/site', {}, 5000);
  const queues = found.data?.queues ?? [];
  const queue = queues.find(({ name }) => name === query.get('queue'));
  // Until the batch system has answered once, the CE's figures are zeros.
  const isKnown = queues.length > 0;
  return (
    <Page
      title={found.data?.name ?? 'Site'}
      note={found.data && `${found.data.batchSystem}${isKnown ? ` · ${summaryOf(queue ?? found.data)}` : ''}`}
      actions={
        (queues.length > 1 || query.has('queue')) && (
          <SelectFilter name="queue" label="Queue" all="All" options={queues.map(({ name }) => name)} />
        )
      }
    >
      <Loaded of={found}>
        {(site) => (
          <>
            {site.problem && (
              <Notice
                tone="bad"
                title={`The batch system cannot be read${isKnown ? ', so these figures are old' : ''}`}
              >
                {sentence(site.problem)}
              </Notice>
            )}
            {!site.submissionEnabled && (
              <Notice tone="busy" title="This CE takes no new jobs for now">
                Jobs that it has accepted keep running.
              </Notice>
            )}
            {isKnown && <Models capacity={queue ?? site} />}
            <History query={query} />
            <NodeMap query={query} />
            <Queues queues={queue ? [queue] : queues} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
