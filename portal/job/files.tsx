import type { JobDetails, SandboxFile } from '../../ce-server/rest/schemas.js';
import { downloadUrl, get, jobPath } from '../api/request.js';
import { useLoaded } from '../api/use-resource.js';
import { size } from '../format.js';
import { isLive } from '../jobs/states.js';
import { Disclosure } from '../ui/disclosure.js';
import { Loaded } from '../ui/feedback.js';
import { Card, Empty } from '../ui/layout.js';
import { Table } from '../ui/table.js';
import { refreshOf } from './refresh.js';

/** The CE opens a folder for each node, so more are listed only on request. */
const MAX_NODES_UNASKED = 100;

function FileTable({ job }: { job: JobDetails }) {
  const path = `${jobPath(job.id)}/output`;
  // A workflow's files are listed anew only when one of its nodes has moved on.
  const list = useLoaded(
    JSON.stringify(job.workflow?.nodes ?? null),
    (signal) => get<{ files: SandboxFile[] }>(path, {}, signal),
    job.workflow ? undefined : refreshOf(job),
  );
  const download = ({ name }: SandboxFile) => (
    <a href={downloadUrl(`${path}/${encodeURIComponent(name)}`)} download>
      {name}
    </a>
  );
  return (
    <Loaded of={list}>
      {({ files }) =>
        files.length === 0 ? (
          <Empty title="No files">
            Those of OutputSandbox are kept here, unless they have a remote destination.
          </Empty>
        ) : (
          <Table
            label="Output files"
            rows={files}
            keyOf={({ name }) => name}
            first={12}
            columns={[
              { head: 'File', cell: download },
              { head: 'Size', class: 'number', cell: (file) => size(file.size) },
            ]}
          />
        )
      }
    </Loaded>
  );
}

export function Files({ job }: { job: JobDetails }) {
  if (isLive(job) && !job.workflow?.schedule)
    return <Card title="Downloads" note="Listed once the job has ended" />;
  const table = <FileTable job={job} />;
  return (
    <Card title="Downloads">
      {(job.workflow?.nodes.total ?? 0) > MAX_NODES_UNASKED ? (
        <Disclosure label="List the files of all nodes">{table}</Disclosure>
      ) : (
        table
      )}
    </Card>
  );
}
