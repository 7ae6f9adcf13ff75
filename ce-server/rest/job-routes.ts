import { CremaError } from '../../base/errors.js';
import { sum } from '../../base/sum.js';
import { inTurns } from '../../base/turns.js';
import { retryAfterOf } from '../http-status.js';
import { sendStream } from '../streams.js';
import { bodyOf, parseInput } from './faults.js';
import { untilClosed } from './followers.js';
import { API, type Call, route } from './route.js';
import * as schemas from './schemas.js';
import { eventView, statusView, submittedView } from './views.js';

export const IDEMPOTENCY = {
  'Idempotency-Key': 'Repeating a request with its key gives the same jobs, not new ones',
};

export function keyOf({ request }: Call): string | undefined {
  const key = request.get('Idempotency-Key');
  return key === undefined ? key : parseInput(schemas.idempotencyKey, key, 'Idempotency-Key');
}

async function submitAll(call: Call, submissions: readonly ReturnType<typeof schemas.submission.parse>[]) {
  const [caller, key] = [call.caller(), keyOf(call)];
  call.holdJobs(submissions.length);
  let retryAfter: number | undefined;
  const refuse = (error: unknown) => {
    const failure = error instanceof CremaError ? error : call.unexpected(error);
    retryAfter ??= retryAfterOf(failure);
    return bodyOf(failure);
  };
  function* begin() {
    for (const [index, submission] of submissions.entries()) {
      // A key has no blanks, so this cannot be another request's.
      const job = call.jobs.submit(caller, { ...submission, mayBeWorkflow: true }, key && `${key} ${index}`);
      yield job.then((stored) => submittedView(call, stored), refuse);
    }
  }
  const jobs = await Promise.all(await inTurns(begin()));
  if (retryAfter !== undefined) call.response.setHeader('Retry-After', retryAfter);
  return { jobs };
}

const searchOf = ({ q, nodes, ...filter }: ReturnType<typeof schemas.countQuery.parse>) => ({
  ...filter,
  words: q,
  withoutNodes: nodes ? undefined : (true as const),
});

const hasLeft =
  ({ request }: Call) =>
  () =>
    request.socket.destroyed;

const command = (name: 'start' | 'cancel' | 'suspend' | 'resume', summary: string) =>
  route({
    method: 'post',
    path: `${API}/jobs/:id/${name}`,
    summary,
    result: schemas.jobStatus,
    handle: async (call) => statusView(call, await call.jobs[name](call.caller(), call.id)),
  });

export const statusRoute = route({
  method: 'get',
  path: `${API}/jobs/:id`,
  summary: "A job's status",
  result: schemas.jobStatus,
  handle: (call) => statusView(call, call.jobs.get(call.caller(), call.id)),
});

export const jobRoutes = [
  route({
    method: 'post',
    path: `${API}/jobs`,
    summary: 'Submit a job',
    headers: IDEMPOTENCY,
    body: schemas.submission,
    status: 201,
    result: schemas.submitted,
    async handle(call) {
      const job = await call.jobs.submit(call.caller(), { ...call.body, mayBeWorkflow: true }, keyOf(call));
      call.response.setHeader('Location', `${API}/jobs/${job.id}`);
      return submittedView(call, job);
    },
  }),
  route({
    method: 'post',
    path: `${API}/jobs/bulk`,
    summary: 'Submit many jobs; each is accepted or refused by itself',
    headers: IDEMPOTENCY,
    body: schemas.bulkSubmission,
    result: schemas.bulkResult,
    handle: (call) => submitAll(call, call.body.jobs),
  }),
  route({
    method: 'get',
    path: `${API}/jobs`,
    summary: 'List jobs, newest first',
    query: schemas.listQuery,
    result: schemas.jobPage,
    async handle(call) {
      const { state, cursor, limit, ...rest } = call.query;
      const search = { ...searchOf(rest), states: state, beforeSeq: cursor };
      // No index has either, so the answer may lie behind any number of jobs.
      const mayScan = Boolean(search.words?.length) || search.withoutNodes;
      const found = mayScan
        ? await call.searches.find(call.caller(), search, limit + 1, hasLeft(call))
        : call.jobs.list(call.caller(), search, limit + 1);
      const next = found.length > limit ? String(found[limit - 1]?.seq) : null;
      return { jobs: found.slice(0, limit).map((job) => statusView(call, job)), next };
    },
  }),
  route({
    method: 'get',
    path: `${API}/jobs/counts`,
    summary: 'How many jobs of a list are in each state',
    query: schemas.countQuery,
    result: schemas.jobCounts,
    async handle(call) {
      const states = await call.searches.count(call.caller(), searchOf(call.query), hasLeft(call));
      return { total: sum(Object.values(states)), states };
    },
  }),
  statusRoute,
  route({
    method: 'get',
    path: `${API}/jobs/:id/history`,
    summary: "A job's events, oldest first",
    result: schemas.history,
    handle: ({ events, caller, id }) => ({ events: events.history(caller(), id).map(eventView) }),
  }),
  command('start', 'Start a job whose files are uploaded'),
  command('cancel', 'Cancel a job'),
  command('suspend', 'Hold a job that waits, or stop one that runs'),
  command('resume', 'Resume a suspended job'),
  route({
    method: 'delete',
    path: `${API}/jobs/:id`,
    summary: 'Purge a job that has ended, with its files',
    status: 204,
    handle: ({ jobs, caller, id }) => jobs.purge(caller(), id),
  }),
  route({
    method: 'get',
    path: `${API}/events`,
    summary: 'Job events as they happen, as server-sent events',
    query: schemas.eventQuery,
    result: 'text/event-stream',
    handle(call) {
      const resumed = parseInput(
        schemas.eventQuery.shape.after,
        call.request.get('Last-Event-ID'),
        'Last-Event-ID',
      );
      const batches = call.events.follow(
        call.caller(),
        { ...call.query, after: resumed ?? call.query.after },
        untilClosed(call),
      );
      return sendStream(
        call,
        'text/event-stream',
        (async function* () {
          for await (const events of batches) {
            yield (
              events
                .map((event) => `id: ${event.seq}\ndata: ${JSON.stringify(eventView(event))}\n\n`)
                .join('') || ':\n\n'
            );
          }
        })(),
      );
    },
  }),
];
