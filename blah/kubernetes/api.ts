// All that Crema asks of the API server. conf/kubernetes/rbac.yaml grants just this.
import type { Configuration, RequestContext, V1Job, V1ListMeta, V1Secret } from '@kubernetes/client-node';
import { unreadable } from '../replies.js';
import type { Connection, Library } from './connection.js';
import { OURS } from './names.js';

/** The client decodes a page in one go, and other requests to the CE wait meanwhile. */
const PAGE = 250;
const HOLDS_RESOURCES = 'status.phase!=Succeeded,status.phase!=Failed,spec.nodeName!=';

/** In the jobs' namespace. */
export const RIGHTS = [
  ...['create', 'get', 'list', 'patch'].map((verb) => ({ verb, group: 'batch', resource: 'jobs' })),
  ...['list', 'patch'].map((verb) => ({ verb, resource: 'pods' })),
  { verb: 'create', resource: 'secrets' },
  { verb: 'list', resource: 'events' },
  { verb: 'list', resource: 'resourcequotas' },
];

interface Page {
  readonly limit: number;
  readonly _continue?: string;
}

/** A JSON merge patch. */
export interface Patch {
  readonly metadata?: { readonly annotations: Readonly<Record<string, string | null | undefined>> };
  readonly spec?: object;
}

const asMerge = (request: RequestContext) =>
  request.setHeaderParam('Content-Type', 'application/merge-patch+json');

export class Api {
  constructor(
    private readonly connection: Connection,
    private readonly namespace: string,
  ) {}

  /** The client would drop a field that a site has misspelt. Sent as it is, the server names it. */
  createJob(body: V1Job): Promise<V1Job> {
    return this.connection.ask(
      (...to) =>
        batch(...to).createNamespacedJob({ namespace: this.namespace, body, fieldValidation: 'Strict' }),
      (request) => request.setBody(JSON.stringify(body)),
    );
  }

  async createSecret(body: V1Secret): Promise<void> {
    await this.connection.ask((...to) =>
      core(...to).createNamespacedSecret({ namespace: this.namespace, body }),
    );
  }

  job(name: string): Promise<V1Job> {
    return this.connection.ask((...to) =>
      batch(...to).readNamespacedJob({ namespace: this.namespace, name }),
    );
  }

  async patchJob(name: string, body: Patch): Promise<void> {
    const { namespace } = this;
    await this.connection.ask((...to) => batch(...to).patchNamespacedJob({ namespace, name, body }), asMerge);
  }

  async patchPod(name: string, body: Patch): Promise<void> {
    const { namespace } = this;
    await this.connection.ask((...to) => core(...to).patchNamespacedPod({ namespace, name, body }), asMerge);
  }

  jobs() {
    const query = { namespace: this.namespace, labelSelector: OURS };
    return this.#list((page, ...to) => batch(...to).listNamespacedJob({ ...query, ...page }));
  }

  /** Those of one Job, or of all. */
  pods(job?: string) {
    const labelSelector = job === undefined ? OURS : `${OURS},batch.kubernetes.io/job-name=${job}`;
    const query = { namespace: this.namespace, labelSelector };
    return this.#list((page, ...to) => core(...to).listNamespacedPod({ ...query, ...page }));
  }

  /** Everybody's pods that hold a part of a node. */
  boundPods() {
    const query = { fieldSelector: HOLDS_RESOURCES };
    return this.#list((page, ...to) => core(...to).listPodForAllNamespaces({ ...query, ...page }));
  }

  /** Why the Job controller could not make pods, which it tells in no other way. */
  failedCreations() {
    const query = { namespace: this.namespace, fieldSelector: 'reason=FailedCreate,involvedObject.kind=Job' };
    return this.#list((page, ...to) => core(...to).listNamespacedEvent({ ...query, ...page }));
  }

  nodes() {
    return this.#list((page, ...to) => core(...to).listNode(page));
  }

  quotas() {
    const { namespace } = this;
    return this.#list((page, ...to) => core(...to).listNamespacedResourceQuota({ namespace, ...page }));
  }

  async version(): Promise<string> {
    const { gitVersion } = await this.connection.ask((library, to) => new library.VersionApi(to).getCode());
    if (typeof gitVersion !== 'string') throw unreadable('the API server', 'no version');
    return gitVersion.replace(/^v/, '');
  }

  async isAllowed(right: (typeof RIGHTS)[number]): Promise<boolean> {
    const body = { spec: { resourceAttributes: { ...right, namespace: this.namespace } } };
    const { status } = await this.connection.ask((library, to) =>
      new library.AuthorizationV1Api(to).createSelfSubjectAccessReview({ body }),
    );
    return status?.allowed === true;
  }

  async #list<Item>(
    read: (
      page: Page,
      library: Library,
      to: Configuration,
    ) => Promise<{ items: Item[]; metadata?: V1ListMeta }>,
  ): Promise<Item[]> {
    const pages = [];
    let next: string | undefined;
    do {
      const list = await this.connection.ask((...to) => read({ limit: PAGE, _continue: next }, ...to));
      // A proxy's page of HTML must never be read as "no jobs".
      if (!Array.isArray(list.items)) throw unreadable('the API server', 'no list');
      pages.push(list.items);
      next = list.metadata?._continue || undefined;
    } while (next !== undefined);
    return pages.flat();
  }
}

const batch = (library: Library, to: Configuration) => new library.BatchV1Api(to);
const core = (library: Library, to: Configuration) => new library.CoreV1Api(to);
