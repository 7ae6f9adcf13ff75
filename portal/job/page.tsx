import type { JobDetails, Whoami } from '../../ce-server/rest/schemas.js';
import { jobPath, send } from '../api/request.js';
import { useAction } from '../api/use-action.js';
import { useResource } from '../api/use-resource.js';
import { StateBadge } from '../jobs/states.js';
import { link } from '../route.js';
import { Loaded, Refusal } from '../ui/feedback.js';
import { Time } from '../ui/figures.js';
import { Card, Code, Empty, Page } from '../ui/layout.js';
import { Actions } from './actions.js';
import { JobFacts } from './facts.js';
import { Files } from './files.js';
import { GpuUse } from './gpu-use.js';
import { Nodes } from './nodes.js';
import { Output } from './output.js';
import { Reason } from './reason.js';
import { refreshOf } from './refresh.js';
import { Timeline } from './timeline.js';

const Summary = ({ job }: { job: JobDetails }) => (
  <span class="row">
    <span role="status">
      <StateBadge of={job} />
    </span>
    <span>
      {job.name && `${job.id} · `}submitted <Time at={job.createdAt} />
    </span>
  </span>
);

const Body = ({ job, query }: { job: JobDetails; query: URLSearchParams }) => (
  <>
    <Reason job={job} />
    {job.workflow && <Nodes job={job} workflow={job.workflow} query={query} />}
    <div class="columns uneven">
      <div class="stack">
        {!job.workflow && <Output job={job} stream={query.get('stream') ?? 'stdout'} />}
        <Files job={job} />
        <Card title="JDL">
          <Code label="The job as it was submitted" text={job.jdl} />
        </Card>
      </div>
      <div class="stack">
        <GpuUse job={job} />
        <Timeline events={job.events} />
        <JobFacts job={job} />
      </div>
    </div>
  </>
);

export function JobPage({ id, query, user }: { id: string; query: URLSearchParams; user: Whoami }) {
  const found = useResource<JobDetails>(`${jobPath(id)}/details`, {}, refreshOf);
  const action = useAction();
  const job = found.data;
  const command = (name: string) =>
    action.run(() => send('POST', `${jobPath(id)}/${name}`).then(found.reload));
  return (
    <Page
      title={job?.name || id}
      note={job && <Summary job={job} />}
      actions={job && <Actions job={job} user={user} onCommand={command} />}
    >
      <Refusal failure={action.failure} />
      {found.failure?.code === 'not-found' ? (
        <div class="card">
          <Empty title="There is no such job">
            It may have been purged, or be somebody else's. <a href={link('/jobs')}>See the jobs</a>
          </Empty>
        </div>
      ) : (
        <Loaded of={found}>{(data) => <Body job={data} query={query} />}</Loaded>
      )}
    </Page>
  );
}
