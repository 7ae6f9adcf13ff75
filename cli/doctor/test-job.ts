import { randomBytes } from 'node:crypto';
import { mkdir, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../base/errors.js';
import { listed } from '../../base/listed.js';
import { MiB } from '../../base/units.js';
import type { Launch } from '../../blah/launch.js';
import { place, type Placement } from '../../blah/placement/place.js';
import { MAX_REPORT_BYTES } from '../../blah/wrapper/report.js';
import { Addresses } from '../../ce-server/addresses.js';
import { makeSandboxDir } from '../../ce-server/folders-setup.js';
import { attemptPath, Folders } from '../../ce-server/jobs/folders.js';
import type { Job } from '../../ce-server/store/jobs.js';
import { untilSignalled } from '../signals.js';
import { failure, type Finding, Halt } from './finding.js';
import { runToEnd } from './follow.js';
import { Listener } from './listener.js';
import { probeJob } from './node-script.js';
import { siteControlOf } from './site-control.js';
import type { Site } from './site.js';
import { judge } from './verdict.js';

export interface TestJobOrder {
  readonly account?: string;
  readonly queue?: string;
  readonly timeoutSeconds: number;
  readonly onProgress: (text: string) => void;
}

/** Short, so that a busy cluster can fit it into a gap. */
const WALL_SECONDS = 120;
const ATTEMPT = { number: 1 };

/** Turns a failure of one step into a finding with its own remedy. */
async function step<T>(remedy: string, action: () => T | Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    throw error instanceof Halt ? error : new Halt(failure(messageOf(error), remedy));
  }
}

async function accountFor(site: Site, wanted: string | undefined): Promise<string> {
  const { usable } = await site.logins();
  if (usable[0] === undefined)
    throw new Halt({ status: 'skipped', message: 'no mapped account can be used' });
  if (wanted === undefined || usable.includes(wanted)) return wanted ?? usable[0];
  throw new Halt(
    failure(`${wanted} is not a mapped account that can be used`, `name one of ${listed(usable)}`),
  );
}

/** With one GPU, if a queue that runs jobs has any. */
async function placementFor(site: Site, queue: string | undefined): Promise<Placement> {
  await site.inventory();
  const { adapter, cluster } = await site.batch();
  const offers = cluster.offers.filter((offer) =>
    queue === undefined ? offer.queue.state === 'production' : offer.queue.name === queue,
  );
  const gpus = offers
    .flatMap(({ stock }) => stock.map(({ model }) => model))
    .filter(({ type }) => type === 'GPU');
  const request = {
    wholeNodes: false,
    wallSeconds: Math.min(WALL_SECONDS, ...offers.map((offer) => offer.queue.maxWallSeconds ?? Infinity)),
    gpu: gpus[0] && { count: 1, model: gpus.every(({ isMig }) => isMig) ? gpus[0].name : undefined },
  };
  return step('name another queue with --queue', () =>
    place(request, queue, cluster.offers, adapter.capabilities),
  );
}

/** Ctrl-C ends it too, so that the job is cancelled and its folder removed. */
function patienceOf(seconds: number): AbortSignal {
  const patience = new AbortController();
  setTimeout(() => patience.abort(), seconds * 1000).unref();
  void untilSignalled().then(() => patience.abort());
  return patience.signal;
}

/** Before the server's first start there is no `sandboxDir`. Then it is made for the test alone. */
export async function* checkTestJob(site: Site, order: TestJobOrder): AsyncGenerator<Finding> {
  const { sandboxDir } = site.config;
  const topmost = await step('make the folder, with mode 1733', () =>
    mkdir(sandboxDir, { recursive: true, mode: 0o711 }),
  );
  try {
    if (topmost !== undefined) makeSandboxDir(sandboxDir);
    yield* runTestJob(site, order);
  } finally {
    for (let made = sandboxDir; topmost !== undefined && made.startsWith(topmost); made = dirname(made))
      await rmdir(made).catch(() => undefined);
  }
}

async function* runTestJob(site: Site, order: TestJobOrder): AsyncGenerator<Finding> {
  const { site: own, https, lrms, sandboxDir } = site.config;
  const account = await accountFor(site, order.account);
  const { queue, resources } = await placementFor(site, order.queue);
  const { adapter, accounts } = await site.batch();
  const host = await site.host();
  const [suffix, secret] = [randomBytes(4).toString('hex'), randomBytes(32).toString('base64url')];
  const id = `DOCTOR${suffix}`;
  const additions = await step('mend the hook or the directive', async () =>
    (await siteControlOf(site)).additionsFor({ id, attempt: ATTEMPT.number, queue, account, resources }),
  );

  // With a salt of its own, the account's folder is none of the server's, and can be removed whole.
  const folders = new Folders(accounts, sandboxDir, secret);
  const job = { account, id } as Job;
  const listener = new Listener(host, secret);
  const signal = patienceOf(order.timeoutSeconds);
  await step('open the folder, or start the server once, which does so', () =>
    folders.prepareAttempt(job, ATTEMPT, { callback: '' }),
  );

  try {
    const isStaged = !lrms.sharedFileSystem;
    // Beside a server, the job needs a second port only to stage its files through.
    const port = await listener
      .listen(https.listen.host, https.listen.port)
      .catch(() => (isStaged ? listener.listen(https.listen.host, 0) : https.listen.port));
    const ce = new Addresses(own.hostname, https.listen.port, lrms.type);
    const standIn = new Addresses(own.hostname, port, lrms.type);
    const tag = `crema_doctor_${suffix}`;
    const { publicKeyHash } = host;
    const launch: Launch = {
      tag,
      queue,
      resources,
      site: additions,
      folder: join(folders.of(job), attemptPath(ATTEMPT)),
      inputFolder: folders.inputsOf(job),
      inputs: [],
      outputQuotaBytes: MiB,
      ...(isStaged && { staging: { secret }, ce: { url: standIn.attemptUrl(tag), publicKeyHash } }),
      scratchDir: lrms.scratchDir,
      job: probeJob(ce.url, publicKeyHash),
    };
    const outcome = await runToEnd(launch, account, {
      adapter,
      timing: lrms,
      readResult: async () => (isStaged ? listener.result : folders.result(job, ATTEMPT)),
      signal,
      onProgress: order.onProgress,
    });
    const file = await folders.open(job, attemptPath(ATTEMPT, 'stdout'));
    const output = file ? await text(file.bytes(0, Math.min(file.size, MAX_REPORT_BYTES))) : listener.stdout;
    yield* judge(outcome, output, {
      account,
      queue,
      hasGpu: resources.gpu !== undefined,
      sandboxDir,
      ceUrl: ce.url,
      stagingUrl: isStaged ? standIn.url : undefined,
    });
  } finally {
    listener.close();
    await accounts.call(account, 'removeFolder', { folder: dirname(folders.of(job)) });
  }
}
