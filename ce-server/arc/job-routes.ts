import { codeOf, CremaError, type ErrorCode, messageOf } from '../../base/errors.js';
import { pages } from '../../base/pages.js';
import { together } from '../../base/turns.js';
import { formatBytes } from '../../base/units.js';
import { languageOf } from '../../jdl/language.js';
import { splitDescriptions } from '../../jdl/languages.js';
import { HTTP_STATUS } from '../http-status.js';
import type { Job } from '../store/jobs.js';
import { activityOf, ARC_STATES, stateOf, statesBehind, UNUSED_STATES } from './activity.js';
import type { Fields } from './document.js';
import { MAX_IDS, readIds } from './ids.js';
import { type Call, MAX_BODY_BYTES, parameter, REST, type Route, sendJobs } from './route.js';

const JOBS = `${REST}/jobs`;
const MAX_NEW_JOBS = 1000;
const PAGE = 200;

const OK = { 'status-code': 200, reason: 'OK' };
const accepted = (reason: string) => ({ 'status-code': 202, reason });

/** What each action does to one job, and adds to its id in the answer. */
const ACTIONS: Readonly<Record<string, (call: Call, id: string) => Fields | Promise<Fields>>> = {
  status: (call, id) => ({ ...OK, state: stateOf(call, call.jobs.get(call.caller, id)) }),
  info: (call, id) => ({
    ...OK,
    info_document: { ComputingActivity: activityOf(call, call.sessions.details(call.caller, id)) },
  }),
  delegations: ({ sessions, caller }, id) => ({
    ...OK,
    delegation_id: sessions.details(caller, id).delegationId,
  }),
  kill: ({ jobs, caller }, id) =>
    jobs.cancel(caller, id).then(
      () => accepted('Queued for killing'),
      (error: unknown) => {
        // HTCondor holds a job whose kill is refused, and cannot know that it has just ended.
        if (codeOf(error) === 'conflict') return accepted('The job has ended already');
        throw error;
      },
    ),
  async clean({ jobs, caller }, id) {
    await jobs.purge(caller, id);
    return accepted('Queued for cleaning');
  },
  restart: ({ jobs, caller }, id) =>
    jobs.resume(caller, id).then(
      () => accepted('Queued for restarting'),
      (error: unknown) => {
        if (codeOf(error) !== 'conflict') throw error;
        throw new CremaError('conflict', `${messageOf(error)}; to run a job anew, submit it again`);
      },
    ),
};

/** If every job is refused for one of these, so is the request, which gives it a Retry-After. */
const NO_ROOM: readonly ErrorCode[] = ['limit-reached', 'not-accepting'];

/** Each job succeeds or fails alone, within an answer that is 201: ARC's client takes 200 for a failure. */
async function answerEach<T>(
  call: Call,
  items: readonly T[],
  act: (item: T) => Fields | Promise<Fields>,
  failed?: (item: T) => Fields,
): Promise<void> {
  const passing: CremaError[] = [];
  const outcomeOf = async (item: T): Promise<Fields> => {
    try {
      return await act(item);
    } catch (error) {
      const failure = call.failureOf(error);
      const { code, message } = failure;
      if (NO_ROOM.includes(code)) passing.push(failure);
      // DIRAC takes only the codes above 400 for failures.
      const status = HTTP_STATUS[code] === 400 ? 422 : HTTP_STATUS[code];
      return { 'status-code': status, reason: message, ...failed?.(item) };
    }
  };
  const job = await together(items, outcomeOf);
  if (passing[0] && passing.length === job.length) throw passing[0];
  call.response.status(201);
  await sendJobs(call, job);
}

async function descriptionsOf(call: Call, body: string): Promise<string[]> {
  if (body.trim() === '</ActivityDescriptions>')
    throw new CremaError(
      'invalid-input',
      'arcsub loses its jobs when it sends several with -Q NONE; leave that out, or submit them one by one',
    );
  if (languageOf(body) === 'jdl')
    throw new CremaError(
      'invalid-input',
      'the body is neither ADL (<...>) nor xRSL (&(...)) in UTF-8; send JDL with crema submit',
    );
  const descriptions = await splitDescriptions(body);
  const instances = parameter(call, 'instances') ?? '1';
  if (!/^[1-9]\d*$/.test(instances))
    throw new CremaError('invalid-input', 'instances must be a whole number, from 1');
  if (
    descriptions.length * Number(instances) > MAX_NEW_JOBS ||
    body.length * Number(instances) > MAX_BODY_BYTES
  )
    throw new CremaError(
      'too-large',
      `a request may make ${MAX_NEW_JOBS} jobs, of ${formatBytes(MAX_BODY_BYTES)} in all; split it`,
    );
  return descriptions.flatMap((text) => Array<string>(Number(instances)).fill(text));
}

async function submit(call: Call): Promise<void> {
  const given = { queue: parameter(call, 'queue'), delegationId: parameter(call, 'delegation_id') };
  const descriptions = await descriptionsOf(call, await call.text());
  call.holdJobs(descriptions.length);
  await answerEach(call, descriptions, async (jdl) => {
    const job = await call.jobs.submit(call.caller, { ...given, jdl, autoStart: true, startsOnUpload: true });
    return { 'status-code': 201, reason: 'Created', id: job.id, state: stateOf(call, job) };
  });
}

/** `?state=` may be repeated, and may hold several with commas. */
function wantedStates({ request }: Call): string[] {
  const words = [request.query.state]
    .flat()
    .flatMap((text) => (typeof text === 'string' ? text.split(',') : []));
  const wanted = words.map((word) => word.trim().toUpperCase()).filter((word) => word !== '');
  const known = new Set([...Object.values(ARC_STATES), 'KILLING', ...UNUSED_STATES]);
  const unknown = wanted.find((state) => !known.has(state));
  if (unknown === undefined) return wanted;
  throw new CremaError('invalid-input', `${unknown.slice(0, 50)} is not one of ${[...known].join(', ')}`);
}

async function list(call: Call): Promise<void> {
  const wanted = wantedStates(call);
  const isFiltered = wanted.length > 0;
  const states = isFiltered ? wanted.flatMap(statesBehind) : undefined;
  function* found(): Generator<Fields | undefined> {
    let count = 0;
    for (const page of pages<Job>((last) =>
      call.jobs.list(call.caller, { states, beforeSeq: last?.seq }, PAGE),
    )) {
      for (const job of page) {
        if (isFiltered && !wanted.includes(stateOf(call, job))) continue;
        if (++count > MAX_IDS)
          throw new CremaError(
            'too-large',
            `you have over ${MAX_IDS} such jobs; ask by ?state=, and clean some`,
          );
        yield { id: job.id, state: isFiltered ? stateOf(call, job) : undefined };
      }
      yield;
    }
  }
  await sendJobs(call, found());
}

export const jobRoutes: readonly Route[] = [
  { method: 'get', path: JOBS, handle: list },
  { method: 'post', path: JOBS, action: 'new', handle: submit },
  ...Object.entries(ACTIONS).map(([action, act]): Route => ({
    method: 'post',
    path: JOBS,
    action,
    handle: async (call) =>
      answerEach(
        call,
        await readIds(await call.text()),
        async (id) => ({ ...(await act(call, id)), id }),
        (id) => ({ id, state: action === 'status' ? 'None' : undefined }),
      ),
  })),
];
