import type { JobDetails, Whoami } from '../../ce-server/rest/schemas.js';
import { isLive } from '../jobs/states.js';
import { link } from '../route.js';
import { Confirm } from '../ui/confirm.js';

interface Props {
  readonly job: JobDetails;
  readonly user: Whoami;
  readonly onCommand: (name: 'cancel' | 'suspend' | 'resume' | 'resubmit') => void;
}

export function Actions({ job, user, onCommand }: Props) {
  const { state, workflow } = job;
  const isOwn = job.dn === user.dn;
  const isSuspendable = !workflow && ['IDLE', 'RUNNING', 'REALLY-RUNNING'].includes(state);
  const hasNodesLeft =
    workflow && !workflow.schedule && !isLive(job) && workflow.nodes.succeeded < workflow.nodes.total;
  return (
    <>
      {user.account !== null && !job.parent && (
        <a class="button" href={link('/submit', { from: job.id })}>
          Edit a copy
        </a>
      )}
      {isOwn && hasNodesLeft && <button onClick={() => onCommand('resubmit')}>Resubmit failed nodes</button>}
      {isSuspendable && <button onClick={() => onCommand('suspend')}>Suspend</button>}
      {state === 'HELD' && <button onClick={() => onCommand('resume')}>Resume</button>}
      {isLive(job) && (
        <Confirm label="Cancel job" question={`Cancel ${job.id}?`} onConfirm={() => onCommand('cancel')}>
          {workflow ? 'All its live nodes are stopped.' : 'It is stopped for good.'} What has been written so
          far can still be downloaded.
        </Confirm>
      )}
    </>
  );
}
