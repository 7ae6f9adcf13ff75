import { useLayoutEffect, useRef } from 'preact/hooks';
import type { JobDetails } from '../../ce-server/rest/schemas.js';
import { downloadUrl, jobPath } from '../api/request.js';
import { useLoaded } from '../api/use-resource.js';
import { size, sentence } from '../format.js';
import { isLive, STATES } from '../jobs/states.js';
import { Choice } from '../ui/choice.js';
import { Loaded } from '../ui/feedback.js';
import { setFilter } from '../ui/filters.js';
import { Icon } from '../ui/icon.js';
import { Card, Empty } from '../ui/layout.js';
import { readTail, TAIL_BYTES } from './log.js';
import { refreshOf } from './refresh.js';

const STREAMS = [
  { value: 'stdout', label: 'stdout' },
  { value: 'stderr', label: 'stderr' },
  { value: 'batch', label: 'batch system' },
];

/** Keeps to the end, unless the reader has scrolled away from it. */
function Terminal({ text }: { text: string }) {
  const pre = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) pre.current?.scrollTo(0, pre.current.scrollHeight);
  }, [text]);
  return (
    <pre
      ref={pre}
      class="code terminal"
      role="group"
      aria-label="What the job has printed"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
        isAtEnd.current = scrollTop + clientHeight > scrollHeight - 30;
      }}
    >
      {text}
    </pre>
  );
}

function Stream({ job, stream }: { job: JobDetails; stream: string }) {
  const log = useLoaded(job.state, (signal) => readTail(job.id, stream, signal), refreshOf(job));
  if (log.failure?.code === 'not-found')
    return <Empty title="Not kept">{sentence(log.failure.message)}</Empty>;
  const silence = STATES[job.state].group === 'waiting' ? 'The job has not started' : 'Nothing printed yet';
  return (
    <Loaded of={log}>
      {({ text, isCut }) =>
        text ? (
          <>
            <Terminal text={text} />
            <div class="row spread">
              <p class="note">{isCut && `These are the last ${size(TAIL_BYTES)}.`}</p>
              <a
                class="button"
                href={downloadUrl(`${jobPath(job.id)}/logs`, { stream })}
                download={`${job.id}.${stream}.txt`}
              >
                <Icon name="download" /> Download {stream}
              </a>
            </div>
          </>
        ) : (
          <Empty title={isLive(job) ? silence : 'Nothing was printed'} />
        )
      }
    </Loaded>
  );
}

export const Output = ({ job, stream }: { job: JobDetails; stream: string }) => (
  <Card
    title={isLive(job) ? 'Live output' : 'Output'}
    actions={
      <Choice
        label="Stream"
        options={STREAMS}
        value={stream}
        onChange={(value) => setFilter('stream', value, 'replace')}
      />
    }
  >
    <Stream key={stream} job={job} stream={stream} />
  </Card>
);
