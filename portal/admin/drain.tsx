import type { HealthDetails } from '../../ce-server/rest/admin-schemas.js';
import { send } from '../api/request.js';
import { useAction } from '../api/use-action.js';
import { counted } from '../format.js';
import { Confirm } from '../ui/confirm.js';
import { Refusal } from '../ui/feedback.js';
import { Badge } from '../ui/figures.js';
import { Card } from '../ui/layout.js';

export function Drain({ health, onChange }: { health: HealthDetails; onChange: () => void }) {
  const { submissionEnabled, liveJobs } = health;
  const action = useAction();
  const set = (enabled: boolean) =>
    action.run(() => send('PUT', '/submission', { body: { enabled } }).then(onChange));
  const closed = liveJobs > 0 ? 'Draining' : 'Drained';
  return (
    <Card
      title="Submission"
      actions={
        <Badge tone={submissionEnabled ? 'good' : 'busy'}>{submissionEnabled ? 'Open' : closed}</Badge>
      }
    >
      <div class="row spread">
        <p>
          The CE {submissionEnabled ? 'takes' : 'refuses'} new jobs, and has {counted(liveJobs, 'live job')}.
        </p>
        {submissionEnabled ? (
          <Confirm label="Drain" question="Drain this CE?" onConfirm={() => set(false)}>
            New jobs are refused until you undrain it. Jobs that it has accepted keep running.
          </Confirm>
        ) : (
          <button class="primary" onClick={() => set(true)}>
            Undrain
          </button>
        )}
      </div>
      <Refusal failure={action.failure} />
    </Card>
  );
}
