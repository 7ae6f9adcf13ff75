import type { HealthDetails } from '../../ce-server/rest/admin-schemas.js';
import { sentence } from '../format.js';
import { Badge, Time } from '../ui/figures.js';
import { Card } from '../ui/layout.js';

type Check = HealthDetails['checks'][number];

const NAMES: Record<Check['name'], string> = {
  batch: 'Batch system',
  disk: 'Disk',
  hostCertificate: 'Host certificate',
  trust: 'CAs and CRLs',
  accounting: 'Accounting',
  configuration: 'Configuration',
};

const BADGES = {
  ok: <Badge tone="good">OK</Badge>,
  degraded: <Badge tone="busy">Degraded</Badge>,
  failing: <Badge tone="bad">Failing</Badge>,
};

export const Health = ({ health }: { health: HealthDetails }) => (
  <Card
    title="Health"
    note={
      <>
        Crema {health.version}, started <Time at={health.startedAt} />
      </>
    }
    actions={BADGES[health.status]}
  >
    <ul class="entries">
      {health.checks.map(({ name, status, message }) => (
        <li key={name}>
          <div>
            <strong>{NAMES[name]}</strong>
            <p class="note">{sentence(message)}</p>
          </div>
          {BADGES[status]}
        </li>
      ))}
    </ul>
  </Card>
);
