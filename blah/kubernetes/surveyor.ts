import type { V1Pod } from '@kubernetes/client-node';
import { addTo } from '../../base/group.js';
import { throughTurns } from '../../base/turns.js';
import type { AdapterContext } from '../adapter.js';
import type { Inventory, WorkerNode } from '../inventory.js';
import { type Api, RIGHTS } from './api.js';
import { unless } from './connection.js';
import { nodeOf, queuesOf } from './inventory.js';
import type { KubernetesOptions } from './options.js';

const SEE_MANIFEST = 'conf/kubernetes/rbac.yaml has what it needs';

/** Reads the inventory, and says once what keeps the CE from its work. */
export class Surveyor {
  readonly #said = new Set<string>();
  #areRightsChecked = false;

  constructor(
    private readonly api: Api,
    private readonly options: KubernetesOptions,
    private readonly context: AdapterContext,
  ) {}

  async inventory(): Promise<Inventory> {
    const { api, options } = this;
    const version = await api.version();
    if (!this.#areRightsChecked) await this.#checkRights();
    const [listed, pods, jobs, quotas] = await Promise.all([
      api.nodes(),
      this.#pods(),
      api.jobs(),
      api.quotas(),
    ]);

    const podsOn = new Map<string | undefined, V1Pod[]>();
    await throughTurns(pods, (pod) => {
      addTo(podsOn, pod.spec?.nodeName, pod);
    });
    const nodes: WorkerNode[] = [];
    await throughTurns(listed, (each) => {
      const node = nodeOf(each, podsOn.get(each.metadata?.name) ?? [], options, this.context.catalogue);
      if (node) nodes.push(node);
      else if (Number(each.status?.allocatable?.[options.gpuResource]) > 0)
        this.#complain(
          `node ${each.metadata?.name ?? ''} has GPUs and is left out: it has a taint that is not in lrms.tolerate, or no CPU to spare`,
        );
    });
    return { product: 'kubernetes', version, queues: queuesOf(jobs, quotas, options), nodes };
  }

  async #pods(): Promise<V1Pod[]> {
    const all = await this.api.boundPods().catch(unless(403));
    if (all) return all;
    this.#complain(
      `the CE may not list other namespaces' pods, so what those hold is published as free; ${SEE_MANIFEST}`,
    );
    return (await this.api.pods()).filter(({ status }) => /^(Pending|Running)$/.test(status?.phase ?? ''));
  }

  async #checkRights(): Promise<void> {
    const answers = await Promise.all(RIGHTS.map((right) => this.api.isAllowed(right)));
    const lacking = RIGHTS.filter((_, index) => !answers[index]).map(
      ({ verb, resource }) => `${verb} ${resource}`,
    );
    this.#areRightsChecked = true;
    if (lacking.length > 0)
      this.#complain(
        `the CE may not ${lacking.join(', ')} in namespace ${this.options.namespace}; ${SEE_MANIFEST}`,
      );
  }

  #complain(message: string): void {
    if (!this.#said.has(message)) this.context.onProblem(message);
    this.#said.add(message);
  }
}
