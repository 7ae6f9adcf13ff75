// What the rows of the walk are made of: Alice's things, and one request in each protocol.
import { HTTP_STATUS } from '../../ce-server/http-status.js';
import { DELEGATION, sign, soap } from '../cream/soap.js';
import { arcRest, xrslJob } from '../support/arc.js';
import { eventually, shellJob } from '../support/ce.js';
import { ECHO, serviceJob, untilReady } from '../support/service.js';
import { sweep } from '../support/workflows.js';

/** In her jobs' descriptions and output, and in the ids of her delegations and leases. */
export const PRIVATE = 'only-for-alice';

export const JDL = shellJob(`echo ${PRIVATE}`);
export const XRSL = xrslJob(`echo ${PRIVATE}`);
const LASTING = shellJob(`echo ${PRIVATE}; grep ^crema_ce= ../local.sh; cat ../callback; sleep 600`);

let made = 0;
const newId = () => `${PRIVATE}-${++made}`;

function once(make) {
  let thing;
  return (ce) => (thing ??= make(ce));
}

const register = (jdl) => async (ce) =>
  (await ce.http('POST', '/jobs', { json: { jdl, autoStart: false } })).json;

async function running(ce) {
  const job = await ce.submit(LASTING);
  await ce.reaches(job, 'REALLY-RUNNING');
  return job;
}

async function wrapper(ce, user) {
  const job = await ce.submit(LASTING, { user });
  const [, id, secret] = await eventually(async () =>
    /attempts\/(.*)'\nheader = "Authorization: (.*)"/.exec(await ce.stdout(job)).slice(),
  );
  return { id, secret };
}

/** Each makes something of Alice's, with an `id`. */
export const given = {
  nothing: () => ({}),
  registered: register(JDL),
  awaitingInput: register(`${JDL} InputSandbox = {"in"};`),
  awaitingArcInput: (ce) => arcRest(ce).submit(`${XRSL}(inputfiles=("in" ""))`),
  running,
  async held(ce) {
    const job = await running(ce);
    await ce.client().suspend(job.id);
    return ce.reaches(job, 'HELD');
  },
  /** Shared by the rows that only read. */
  ended: once(async (ce) => {
    const job = await ce.run(JDL);
    await ce.record(job);
    return job;
  }),
  failedSweep: (ce) => ce.run(sweep(1, `echo ${PRIVATE}; exit 1`)),
  service: once(async (ce) => {
    const job = await ce.submit(serviceJob(ECHO));
    await untilReady(ce, job);
    return job;
  }),
  wrapper: once(async (ce) => ({ ...(await wrapper(ce, 'alice')), other: await wrapper(ce, 'bob') })),
  delegation: (ce) => ce.client().delegate({ id: newId() }),
  async unsigned(ce) {
    const { id, csr } = (await ce.http('POST', '/delegations', { json: { id: newId() } })).json;
    return { id, chain: sign(ce, csr) };
  },
  async lease(ce) {
    const id = newId();
    await soap(ce, 'setLeaseRequest', { leaseId: id, leaseTime: soon() });
    return { id };
  },
};

export const soon = () => new Date(Date.now() + 3_600_000).toISOString();

/** A fault of the delegation service has only words. */
const DELEGATION_FAULTS = [
  [/certificate/, 401],
  [/has no account/, 403],
  [/does not exist|was not begun/, 404],
];

/** Gives a fault, of the call or of its job, as the status that REST has for it. */
export async function callSoap(ce, path, request, content, user) {
  const answer = await soap(ce, request, content, { path, user });
  const text = JSON.stringify(answer);
  if (path === DELEGATION && answer.Fault)
    return { text, status: DELEGATION_FAULTS.find(([words]) => words.test(text))?.[1] };
  const code = /"ErrorCode":"(.*?)"/.exec(text)?.[1];
  return { text, status: code || answer.Fault ? HTTP_STATUS[code] : 200 };
}

/** ARC's answer about jobs is always 201, and each job has a status of its own. */
export async function callArc(ce, method, path, options) {
  const { status, text, json } = await ce.http(method, path, {
    ...options,
    headers: { Accept: 'application/json' },
  });
  return { text, status: Number(json?.job?.['status-code'] ?? status) };
}

/** Reads only the first part of a stream that does not end. */
export function callStream(ce, path, user) {
  return new Promise((resolve, reject) => {
    const request = ce.open('GET', path, { user }).on('error', reject);
    request.end().on('response', (response) =>
      response.once('data', (chunk) => {
        resolve({ status: response.statusCode, text: String(chunk) });
        request.destroy();
      }),
    );
  });
}
