import type { SiteQueue } from '../../ce-server/rest/schemas.js';
import { count, counted, duration } from '../format.js';
import { link } from '../route.js';
import { Badge } from '../ui/figures.js';
import { Card, Empty } from '../ui/layout.js';
import { modelName, StockLine } from './stock.js';

const STATES = {
  production: null,
  draining: <Badge tone="busy">Draining</Badge>,
  queueing: <Badge tone="busy">Starts no jobs</Badge>,
  closed: <Badge tone="bad">Closed</Badge>,
};

function termsOf({ isDefault, maxWallSeconds, maxGpus, maxCpus, vos }: SiteQueue): string {
  const limits = [
    maxWallSeconds && duration(maxWallSeconds),
    maxGpus && counted(maxGpus, 'GPU'),
    maxCpus && counted(maxCpus, 'CPU'),
  ].filter(Boolean);
  const terms = [
    isDefault && 'the default',
    limits.length > 0 && `up to ${limits.join(', ')}`,
    vos && `for ${vos.join(', ')}`,
  ];
  return terms.filter(Boolean).join(' · ');
}

const Queue = ({ queue }: { queue: SiteQueue }) => (
  <li class="queue">
    <div>
      <div class="row">
        <h3 title={queue.ceId}>
          <a href={link('/jobs', { queue: queue.name })}>{queue.name}</a>
        </h3>
        {STATES[queue.state]}
        {!queue.isOpenToYou && <Badge tone="quiet">Not open to you</Badge>}
      </div>
      <p>
        <b>{count(queue.jobs.running)}</b> running, <b>{count(queue.jobs.waiting)}</b> waiting
      </p>
      <p class="note">{termsOf(queue)}</p>
    </div>
    <div class="stock-lines">
      {queue.accelerators.map((each) => (
        <StockLine key={modelName(each)} name={modelName(each)} stock={each} />
      ))}
      <StockLine name="CPUs" stock={queue.cpus} />
    </div>
  </li>
);

export const Queues = ({ queues }: { queues: readonly SiteQueue[] }) => (
  <Card title="Queues" note="They may share nodes. Jobs are everybody's, local ones included">
    {queues.length === 0 ? (
      <Empty title="No queues are known yet">They appear once the batch system has answered.</Empty>
    ) : (
      <ul class="entries">
        {queues.map((queue) => (
          <Queue key={queue.name} queue={queue} />
        ))}
      </ul>
    )}
  </Card>
);
