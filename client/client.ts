import { createHash, randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { codeOf, CremaError } from '../base/errors.js';
import type * as api from '../ce-server/rest/schemas.js';
import { type Credential, readTrustedCas } from '../security/credential.js';
import { type CeAddress, parseCeAddress, parseJobId } from './address.js';
import type {
  Delegation,
  JobDetails,
  JobEvent,
  JobNode,
  JobState,
  JobStatus,
  PortalLink,
  SandboxFile,
  ServiceInfo,
  UsageQuery,
  UsageRecordPage,
  UsageReport,
} from './answers.js';
import { atOnce } from './at-once.js';
import { type CredentialOptions, findCredentials } from './credentials.js';
import { gridEnvironment } from './environment.js';
import { parseEvents, reconnecting } from './following.js';
import { type ConnectOptions, forward, type Forwarding } from './forward.js';
import { download, type OnProgress, upload } from './transfers.js';
import { ConnectionError, Transport, type TransportOptions } from './transport.js';
import { UnsettledSubmission } from './unsettled.js';

/**
 * Who calls, whom it trusts, and how patient it is.
 *
 * @example
 * new Client('ce.example.org:8443', { proxyFile: 'my-proxy.pem', retrySeconds: 300 });
 */
export interface ClientOptions extends CredentialOptions, TransportOptions {
  /** The trusted CAs. By default `X509_CERT_DIR`, or `/etc/grid-security/certificates`. */
  readonly certDir?: string;
}

interface TransferOptions {
  readonly onProgress?: OnProgress;
  /** How many files move at the same time. By default 1, and 8 of a workflow's inputs. */
  readonly filesAtOnce?: number;
}

/**
 * Where a job's files are, and where the job goes.
 *
 * @example
 * await ce.submit(jdl, { file: 'dock.jdl', folders: ['inputs'], queue: 'gpu' });
 */
export interface SubmitOptions extends TransferOptions {
  /** The JDL's name in messages. */
  readonly file?: string;
  /** Where relative input files, and the files of a workflow's nodes, are looked for, in order. By default the working directory. */
  readonly folders?: readonly string[];
  /** Overrides the queue of the CE id and of the JDL. */
  readonly queue?: string;
  /** The delegation that the job gets. By default one is made of the client's proxy, if any; `false` gives the job none. */
  readonly delegation?: string | false;
  /** Submitting again with the same key gives the same job. */
  readonly idempotencyKey?: string;
}

/**
 * Which jobs to list. A job must meet all that is given.
 *
 * @example
 * for await (const { id } of ce.list({ states: ['IDLE', 'HELD'], queue: 'gpu' })) await ce.cancel(id);
 */
export interface ListFilter {
  readonly states?: readonly JobState[];
  readonly queue?: string;
  readonly vo?: string;
  /** For administrators. */
  readonly dn?: string;
  /** Of submission, in ISO 8601. */
  readonly since?: string;
  readonly until?: string;
}

const FINAL_STATES: readonly JobState[] = ['DONE-OK', 'DONE-FAILED', 'CANCELLED', 'ABORTED'];

/**
 * One CE. A job is named by its URL or by the last part of that. A refusal is a `CremaError`, with a stable `code`.
 *
 * @example
 * const ce = new Client('ce.example.org:8443');
 * const { id } = await ce.submit('Executable = "/usr/bin/nvidia-smi"; GPUNumber = 1;');
 * const { state, exitCode } = await ce.wait(id);
 */
export class Client {
  readonly #address: CeAddress;
  readonly #proxy?: Credential;
  readonly #transport: Transport;

  /** @param ce `HOST:PORT`, or a CE id: `HOST:PORT/cream-LRMS-QUEUE`. */
  constructor(ce: string, options: ClientOptions = {}) {
    this.#address = parseCeAddress(ce);
    const credentials = findCredentials(options);
    this.#proxy = credentials.proxy;
    this.#transport = new Transport(
      this.#address.url,
      credentials,
      readTrustedCas(options.certDir ?? gridEnvironment().certDir),
      options,
    );
  }

  /** `https://host:port` */
  get url(): string {
    return this.#address.url;
  }

  /** Delegates, registers the job, uploads its input files and starts it. */
  async submit(jdl: string, options: SubmitOptions = {}): Promise<JobStatus> {
    const { file, folders = ['.'], queue = this.#address.queue, idempotencyKey, onProgress } = options;
    // Loaded here, so that the other commands start without the JDL parser.
    const { inputs, nodeFiles } = await (await import('./preparation.js')).prepare(jdl, file, folders);
    const delegationId = await this.#delegationFor(options);

    const { batchSystem } = this.#address;
    const json: api.Submission = { jdl, file, queue, batchSystem, delegationId, nodeFiles };
    const key = idempotencyKey ?? randomUUID();
    const job = await this.#register(json, key);
    if (job.state !== 'REGISTERED') return job;
    try {
      await atOnce(options.filesAtOnce ?? (nodeFiles ? 8 : 1), inputs, (input) =>
        upload(this.#transport, this.#path(job.id), input, onProgress),
      );
    } catch (error) {
      // With no key, nobody could ever finish this job.
      const shouldPurge = idempotencyKey === undefined && !(error instanceof ConnectionError);
      const isGone =
        shouldPurge &&
        (await this.purge(job.id).then(
          () => true,
          () => false,
        ));
      throw isGone ? error : new UnsettledSubmission(error, key, job.url);
    }
    return this.#command(job.id, 'start').catch((error: unknown) => {
      throw new UnsettledSubmission(error, key, job.url);
    });
  }

  async status(id: string): Promise<JobStatus> {
    return this.#transport.json({ path: this.#path(id) });
  }

  /** The status, with the job's description, delegation, sandbox URIs and events. */
  async details(id: string): Promise<JobDetails> {
    return this.#transport.json({ path: `${this.#path(id)}/details` });
  }

  async history(id: string): Promise<JobEvent[]> {
    return (await this.#transport.json<{ events: JobEvent[] }>({ path: `${this.#path(id)}/history` })).events;
  }

  /** The nodes of a workflow, fetched a page at a time. None comes before one that it waits for. */
  async *nodes(id: string): AsyncGenerator<JobNode> {
    for (let cursor: string | null | undefined; cursor !== null;) {
      const page: api.NodePage = await this.#transport.json({
        path: `${this.#path(id)}/nodes`,
        query: { cursor, limit: 1000 },
      });
      yield* page.nodes;
      cursor = page.next;
    }
  }

  /** Runs the nodes of a compound job again that have not succeeded. The job keeps its id, and can be waited for again. */
  async resubmitFailed(id: string, options: Pick<SubmitOptions, 'delegation'> = {}): Promise<JobStatus> {
    const json = { failed: true, delegationId: await this.#delegationFor(options) };
    const headers = { 'Idempotency-Key': randomUUID() };
    return this.#transport.json({ method: 'POST', path: `${this.#path(id)}/resubmit`, json, headers });
  }

  /** Newest first, fetched a page at a time. */
  async *list({ states, ...filter }: ListFilter = {}): AsyncGenerator<JobStatus> {
    for (let cursor: string | null | undefined; cursor !== null;) {
      const page: api.JobPage = await this.#transport.json({
        path: '/jobs',
        query: { ...filter, state: states?.join(','), cursor, limit: 200 },
      });
      yield* page.jobs;
      cursor = page.next;
    }
  }

  /** Resolves when the job has ended, however it did. It outlasts a restart of the CE. */
  async wait(
    id: string,
    { onEvent, signal }: { onEvent?: (event: JobEvent) => void; signal?: AbortSignal } = {},
  ): Promise<JobStatus> {
    const job = parseJobId(id).id;
    let after = 0;
    const open = () =>
      parseEvents(this.#transport.stream({ path: '/events', query: { job, after }, signal }));
    for await (const event of reconnecting(open, signal)) {
      after = event.seq;
      onEvent?.(event);
      // A compound job may have been resubmitted since.
      const status = FINAL_STATES.includes(event.state) ? await this.status(id) : undefined;
      if (status && FINAL_STATES.includes(status.state)) return status;
    }
    throw new CremaError('unavailable', `the CE closed the event stream before job ${job} ended`);
  }

  /** The job's standard output, or another stream. With `follow`, it goes on until the job ends. */
  logs(
    id: string,
    { stream, follow }: { stream?: 'stdout' | 'stderr' | 'batch'; follow?: boolean } = {},
  ): AsyncGenerator<Uint8Array> {
    const [transport, path] = [this.#transport, `${this.#path(id)}/logs`];
    let offset = 0;
    return reconnecting(async function* () {
      for await (const chunk of transport.stream({
        path,
        query: { stream, follow, offset },
        patient: follow,
      })) {
        offset += chunk.length;
        yield chunk;
      }
    });
  }

  /** Puts the output sandbox directly into `folder`, which is made if needed. Each node of a workflow gets a folder in it. */
  async output(
    id: string,
    folder: string,
    { onProgress, filesAtOnce = 1 }: TransferOptions = {},
  ): Promise<SandboxFile[]> {
    const { files } = await this.#transport.json<{ files: SandboxFile[] }>({
      path: `${this.#path(id)}/output`,
    });
    await mkdir(folder, { recursive: true });
    await atOnce(filesAtOnce, files, (file) =>
      download(this.#transport, this.#path(id), file, folder, onProgress),
    );
    return files;
  }

  /** Waits until a job with `Service = true` answers, and forwards a local port to it. */
  connect(id: string, options: ConnectOptions = {}): Promise<Forwarding> {
    return forward(this.#transport, this.#path(id), options);
  }

  cancel(id: string): Promise<JobStatus> {
    return this.#command(id, 'cancel');
  }

  suspend(id: string): Promise<JobStatus> {
    return this.#command(id, 'suspend');
  }

  resume(id: string): Promise<JobStatus> {
    return this.#command(id, 'resume');
  }

  async purge(id: string): Promise<void> {
    await this.#transport.json({ method: 'DELETE', path: this.#path(id) });
  }

  /** Gives the CE a proxy for jobs. An `id` in use is renewed. */
  async delegate({
    id,
    lifetimeSeconds,
  }: { id?: string; lifetimeSeconds?: number } = {}): Promise<Delegation> {
    const proxy = this.#proxy;
    if (!proxy)
      throw new CremaError('invalid-input', 'a token cannot be delegated; name a proxy in X509_USER_PROXY');
    const [{ signRequest }, request] = await Promise.all([
      import('../security/proxy.js'),
      this.#transport.json<api.DelegationRequest>({ method: 'POST', path: '/delegations', json: { id } }),
    ]);
    const chain = signRequest(request.csr, proxy, { lifetimeSeconds });
    return this.#transport.json({
      method: 'PUT',
      path: `/delegations/${encodeURIComponent(request.id)}`,
      json: { chain },
    });
  }

  /** Nothing, if there is none of that id or it has expired. */
  delegation(id: string): Promise<Delegation | undefined> {
    return this.#transport
      .json<Delegation>({ path: `/delegations/${encodeURIComponent(id)}` })
      .catch((error: unknown) => {
        if (codeOf(error) === 'not-found') return undefined;
        throw error;
      });
  }

  serviceInfo(): Promise<ServiceInfo> {
    return this.#transport.json({ path: '/service' });
  }

  async isSubmissionEnabled(): Promise<boolean> {
    return (await this.#transport.json<{ enabled: boolean }>({ path: '/submission' })).enabled;
  }

  /** For administrators. */
  async setSubmissionEnabled(enabled: boolean): Promise<void> {
    await this.#transport.json({ method: 'PUT', path: '/submission', json: { enabled } });
  }

  /** The caller's usage; everybody's for an administrator or a usage reader. */
  usage({ by, ...query }: UsageQuery = {}): Promise<UsageReport> {
    return this.#transport.json({ path: '/usage', query: { ...query, by: by?.join(',') } });
  }

  /** For an accounting portal. Store a page's `next` with its records, and give it as the next `cursor`. */
  usageRecords(query: { cursor?: string; limit?: number } = {}): Promise<UsageRecordPage> {
    return this.#transport.json({ path: '/usage/records', query });
  }

  /** A link that signs one browser in to the CE's portal, as this client's user. */
  portalLink(): Promise<PortalLink> {
    return this.#transport.json({ method: 'POST', path: '/portal/links' });
  }

  /** Ends all the user's sign-ins and unused links, and gives how many there were. */
  async signOutOfPortal(): Promise<number> {
    return (await this.#transport.json<{ ended: number }>({ method: 'DELETE', path: '/portal/links' })).ended;
  }

  /** Closes idle connections. A program also exits without it. */
  close(): void {
    this.#transport.close();
  }

  async #register(json: api.Submission, key: string): Promise<api.Submitted> {
    let sent = 0;
    const [headers, onSent, onDeferred] = [{ 'Idempotency-Key': key }, () => sent++, () => sent--];
    try {
      return await this.#transport.json({ method: 'POST', path: '/jobs', json, headers, onSent, onDeferred });
    } catch (error) {
      // A refusal speaks only of the try that it answers, and a fault may come after the job is stored.
      const isRefusal =
        error instanceof CremaError && !(error instanceof ConnectionError) && error.code !== 'internal';
      throw sent > Number(isRefusal) ? new UnsettledSubmission(error, key) : error;
    }
  }

  async #delegationFor({ delegation }: Pick<SubmitOptions, 'delegation'>): Promise<string | undefined> {
    return delegation === false ? undefined : (delegation ?? (await this.#ownDelegation()));
  }

  /** Named after the proxy, so that all the jobs of one proxy share one delegation. */
  async #ownDelegation(): Promise<string | undefined> {
    if (!this.#proxy) return undefined;
    const id = `proxy-${createHash('sha256').update(this.#proxy.certPem).digest('hex').slice(0, 24)}`;
    if (await this.delegation(id)) return id;
    await this.delegate({ id }).catch(async (error: unknown) => {
      // Of submissions that race to make it, one that signs an overtaken request is refused.
      if (!(await this.delegation(id))) throw error;
    });
    return id;
  }

  async #command(id: string, name: string): Promise<JobStatus> {
    return this.#transport.json({ method: 'POST', path: `${this.#path(id)}/${name}` });
  }

  #path(id: string): string {
    return `/jobs/${parseJobId(id).id}`;
  }
}
