import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { codeOf, CremaError, messageOf } from '../../base/errors.js';
import type { Adapter } from '../../blah/adapter.js';
import type { Reach } from '../answers.js';
import type { ServiceOptions } from '../config/services.js';
import type { Caller } from '../gate.js';
import { type Attempt, isInBatchSystem, refOf } from '../store/attempts.js';
import type { Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import { visibleJob } from './access.js';
import type { Launches } from './launches.js';
import type { Lifecycle } from './lifecycle.js';
import { freePort } from './service-ports.js';
import { isFinal } from './states.js';
import type { Wrapper } from './wrapper-service.js';

interface ConnectParts {
  readonly store: Store;
  readonly lifecycle: Lifecycle;
  readonly adapter: Adapter;
  readonly launches: Launches;
}

/** What is known of a running service. A restart forgets it, which gives the service its idle time anew. */
interface Session {
  usedAt: number;
  node?: Promise<string | undefined>;
  /** With the bytes that each had moved at the last look. */
  readonly sockets: Map<Socket, number>;
}

const CONNECT_MS = 10_000;
/** A batch system that has not told of the node is asked again no sooner. */
const ASK_AGAIN_MS = 1000;

const isLive = (job: Job): boolean => !isFinal(job.state) && !job.cancelRequested;

/**
 * Lets an owner reach a job that is a server. The job has no say in where that leads: the batch system names the node,
 * and the CE picks the port.
 */
export class ConnectService {
  readonly #sessions = new Map<string, Session>();

  constructor(
    private readonly parts: ConnectParts,
    private readonly site: { readonly services?: ServiceOptions },
  ) {}

  /** For the wrapper, which may ask again. `busy` are the ports that it finds in use on its node. */
  async assign({ job, attempt: { tag } }: Wrapper, busy: readonly number[]) {
    const [options, { db, servicePorts }] = [this.#optionsFor(job), this.parts.store];
    const port = await db.write(() => {
      const known = servicePorts.of(tag);
      if (known !== undefined) return known;
      const free = freePort(options, new Set([...busy, ...servicePorts.all().map((each) => each.port)]));
      servicePorts.add(tag, free);
      return free;
    });
    return { port, secret: this.#secretOf(tag) };
  }

  /** Whether the service answers, or else why not yet. Asking does not count as using it. */
  async reach(caller: Caller, id: string): Promise<Reach> {
    const dialled = await this.#dial(caller, id);
    if (typeof dialled === 'string') return { isReady: false, reason: dialled };
    const { socket, tag, node, port } = dialled;
    socket.destroy();
    return { isReady: true, node, port, secret: this.#secretOf(tag) };
  }

  /** A connection to the service, which is cut when the job ends. */
  async open(caller: Caller, id: string): Promise<Socket> {
    const dialled = await this.#dial(caller, id);
    if (typeof dialled === 'string')
      throw new CremaError('conflict', `job ${id} cannot be reached: ${dialled}`);
    const { socket, tag } = dialled;
    const session = this.#sessionOf(tag);
    session.sockets.set(socket, 0);
    session.usedAt = Date.now();
    return socket.once('close', () => {
      noteTraffic(session, socket);
      session.sockets.delete(socket);
    });
  }

  /** Ends the services that are idle, and frees the ports of those that have ended. */
  async sweep(): Promise<void> {
    const { store, lifecycle } = this.parts;
    const changes = store.servicePorts.all().map(async ({ tag }) => {
      const [attempt, session] = [store.attempts.byTag(tag), this.#sessionOf(tag)];
      const job = attempt && isInBatchSystem(attempt) ? store.jobs.bySeq(attempt.job) : undefined;
      if (!job || !isLive(job) || attempt?.result) {
        for (const socket of session.sockets.keys()) socket.destroy();
        // A job that has been cancelled may still listen.
        if (job) return;
        this.#sessions.delete(tag);
        return store.db.write(() => store.servicePorts.remove(tag));
      }
      for (const socket of session.sockets.keys()) noteTraffic(session, socket);
      if (job.state !== 'REALLY-RUNNING') session.usedAt = Date.now();
      const { idleSeconds = Infinity } = this.site.services ?? {};
      if (Date.now() - session.usedAt > idleSeconds * 1000)
        await lifecycle.requestCancel(job, `cancelled because the service was idle for ${idleSeconds} s`);
    });
    await Promise.all(changes);
  }

  /** Gives a reason if it is too early, and throws if the job can never be reached. */
  async #dial(caller: Caller, id: string) {
    const { store } = this.parts;
    // It is as good as a shell of the owner's, so it takes the right to submit, and is not for administrators.
    const job = visibleJob(store, caller, id, 'create');
    if (job.owner !== caller.identity.owner)
      throw new CremaError('forbidden', `only the owner of job ${id} may connect to it`);
    const { nodeAddress } = this.#optionsFor(job);
    const why = job.reason === null ? '' : `: ${job.reason}`;
    if (!isLive(job))
      throw new CremaError(
        'conflict',
        `job ${id} is ${isFinal(job.state) ? job.state : 'ending'}${why}; submit it again`,
      );

    const attempt = job.state === 'REALLY-RUNNING' ? store.attempts.openOf(job) : undefined;
    const port = attempt && store.servicePorts.of(attempt.tag);
    if (!attempt || port === undefined) return `it is ${job.state}${why}`;
    const node = await this.#nodeOf(attempt);
    if (node === undefined) return 'the batch system does not name its node';

    const socket = connect({ host: nodeAddress.replaceAll('{node}', () => node), port, noDelay: true });
    socket.on('error', () => undefined).setKeepAlive(true, 60_000);
    try {
      await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_MS) });
      return { socket, tag: attempt.tag, node, port };
    } catch (error) {
      socket.destroy();
      if (codeOf(error) === 'ECONNREFUSED')
        return `nothing listens yet on port ${port} of ${node}; the service must use $CREMA_SERVICE_PORT, on all addresses`;
      const cause = codeOf(error) === 'ABORT_ERR' ? 'no answer' : messageOf(error);
      return `the CE cannot reach port ${port} of ${node} (${cause}); the site's firewall or services.nodeAddress may be the cause`;
    }
  }

  #nodeOf(attempt: Attempt): Promise<string | undefined> {
    const [session, ref] = [this.#sessionOf(attempt.tag), refOf(attempt)];
    if (!ref) return Promise.resolve(undefined);
    if (session.node) return session.node;
    const forget = () => void setTimeout(() => (session.node = undefined), ASK_AGAIN_MS).unref();
    session.node = this.parts.adapter.locate(ref);
    session.node.then((node) => node ?? forget(), forget);
    return session.node;
  }

  #optionsFor(job: Job): ServiceOptions {
    if (job.kind)
      throw new CremaError(
        'conflict',
        `job ${job.id} is a workflow; connect to a node, which crema status lists`,
      );
    if (!this.parts.store.jobs.description(job).spec.isService)
      throw new CremaError('conflict', `job ${job.id} is not a service; submit one with Service = true;`);
    if (this.site.services) return this.site.services;
    throw new CremaError('conflict', 'Service is no longer enabled at this site');
  }

  #sessionOf(tag: string): Session {
    const session = this.#sessions.get(tag) ?? { usedAt: Date.now(), sockets: new Map() };
    this.#sessions.set(tag, session);
    return session;
  }

  #secretOf(tag: string): string {
    // As hex, no program takes it for an option.
    return Buffer.from(this.parts.launches.secretOf(`${tag} service`), 'base64url').toString('hex', 0, 24);
  }
}

function noteTraffic(session: Session, socket: Socket): void {
  const bytes = socket.bytesRead + socket.bytesWritten;
  if (bytes !== session.sockets.get(socket)) session.usedAt = Date.now();
  session.sockets.set(socket, bytes);
}
