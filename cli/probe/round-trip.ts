import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf, messageOf } from '../../base/errors.js';
import { isoTime } from '../../base/iso-time.js';
import type { Client, JobStatus } from '../../client/index.js';
import { NODE_SCRIPT, readProbe } from '../doctor/node-script.js';
import { judgeGpu } from '../doctor/verdict.js';
import { outcomeOf } from '../jobs.js';
import type { Measure, Verdict } from './report.js';

/** A probe's job is named so, and then for the time by which the probe will have removed it. */
const NAME = 'crema probe until ';
const MAX_LOOKED_AT = 1000;

interface Order {
  /** `true` for any model. */
  readonly gpu?: string | true;
  readonly endsAt: number;
}

/** One job's whole way, as a user's goes. It keeps what it has seen, for when it is cut short. */
export class RoundTrip {
  readonly measures: Measure[] = [];
  readonly #folder = mkdtempSync(join(tmpdir(), 'crema-probe-'));
  #submitting?: Promise<JobStatus>;
  #job?: JobStatus;
  #seen?: Pick<JobStatus, 'state' | 'exitCode' | 'reason'>;
  #step = 'submit';

  constructor(
    private readonly client: Client,
    private readonly order: Order,
  ) {
    process.once('exit', () => rmSync(this.#folder, { recursive: true, force: true }));
  }

  async run(signal: AbortSignal): Promise<Verdict[]> {
    try {
      return await this.#run(signal);
    } catch (error) {
      // A CE that is drained or at a limit does as it was told.
      const isClosed = ['not-accepting', 'limit-reached'].includes(codeOf(error) ?? '');
      return [
        { state: isClosed ? 'WARNING' : 'CRITICAL', text: `${this.#step} failed: ${messageOf(error)}` },
      ];
    }
  }

  /** @param when Such as "after 600 s". */
  unfinished(when: string): Verdict {
    const [job, seen] = [this.#job, this.#seen];
    if (this.#step !== 'wait' || !job || !seen)
      return { state: 'CRITICAL', text: `${this.#step} had not finished ${when}` };
    // The CE has done its part, and the cluster is busy.
    const state = seen.state === 'IDLE' ? 'WARNING' : 'CRITICAL';
    return { state, text: `${when}, job ${job.id} was still ${outcomeOf(seen)}` };
  }

  /** Removes its job, and then those that earlier probes had to leave. */
  async cleanUp(): Promise<void> {
    const job = await this.#submitting?.catch(() => undefined);
    if (job) await this.#timed('purge', () => this.#remove(job.id));
  }

  async sweep(): Promise<void> {
    const own = this.#job;
    if (!own) return;
    let count = 0;
    for await (const { id, name } of this.client.list({ dn: own.dn })) {
      if (name?.startsWith(NAME) && Date.parse(name.slice(NAME.length)) < Date.now()) await this.#remove(id);
      if (++count === MAX_LOOKED_AT) return;
    }
  }

  get leftover(): string {
    return this.#job ? `job ${this.#job.id}` : 'the job, if the CE took it,';
  }

  async #run(signal: AbortSignal): Promise<Verdict[]> {
    const { client, order } = this;
    const token = randomUUID();
    writeFileSync(join(this.#folder, 'probe.sh'), `echo token=${token}\n${NODE_SCRIPT}`);
    this.#submitting = this.#timed('submit', () => client.submit(jdlOf(order), { folders: [this.#folder] }));
    const { id } = (this.#seen = this.#job = await this.#submitting);
    const onEvent = (event: Pick<JobStatus, 'state' | 'exitCode' | 'reason'>) => (this.#seen = event);
    const end = await this.#timed('wait', () => client.wait(id, { signal, onEvent }));
    if (end.state !== 'DONE-OK' || end.exitCode !== 0)
      return [{ state: 'CRITICAL', text: `job ${id} ended as ${outcomeOf(end)}` }];

    const files = await this.#timed('output', () => client.output(id, this.#folder));
    const output = files.some(({ name }) => name === 'stdout')
      ? readFileSync(join(this.#folder, 'stdout'), 'utf8')
      : '';
    if (!output.includes(`token=${token}\n`))
      return [{ state: 'CRITICAL', text: `job ${id} ended well, but its output is not what it printed` }];
    const probed = readProbe(output);
    const ran = {
      state: 'OK',
      text: `job ${id} ran on ${probed.node ?? 'a node'} in queue ${end.queue}`,
    } as const;
    if (order.gpu === undefined) return [ran];
    const { status, message } = judgeGpu(probed);
    return [
      ran,
      { state: status === 'ok' ? 'OK' : status === 'failure' ? 'CRITICAL' : 'WARNING', text: message },
    ];
  }

  async #remove(id: string): Promise<void> {
    try {
      await this.client.purge(id);
    } catch (error) {
      if (codeOf(error) === 'not-found') return;
      if (codeOf(error) !== 'conflict') throw error;
      // It may end by itself meanwhile, and the purge says whether it is over.
      await this.client.cancel(id).catch(() => undefined);
      await this.client.purge(id);
    }
  }

  async #timed<T>(label: string, step: () => Promise<T>): Promise<T> {
    this.#step = label;
    const startedAt = performance.now();
    const result = await step();
    this.measures.push({ label, seconds: (performance.now() - startedAt) / 1000 });
    return result;
  }
}

function jdlOf({ gpu, endsAt }: Order): string {
  return [
    `JobName = "${NAME}${isoTime(endsAt)}";`,
    'Executable = "/bin/sh"; Arguments = "probe.sh"; InputSandbox = {"probe.sh"};',
    'StdOutput = "stdout"; OutputSandbox = {"stdout"};',
    // Short, so that a busy cluster can fit it into a gap.
    'MaxWallTime = 120;',
    ...(gpu === undefined ? [] : ['GPUNumber = 1;']),
    ...(typeof gpu === 'string' ? [`GPUModel = ${JSON.stringify(gpu)};`] : []),
  ].join('\n');
}
