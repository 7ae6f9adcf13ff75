import { CremaError, messageOf } from '../base/errors.js';
import type { Adapter } from '../blah/adapter.js';
import type { Inventory } from '../blah/inventory.js';
import { expose, type Offer, offersOf, type QueuePolicy } from '../blah/placement/offer.js';
import type { SiteStatus } from '../infoprovider/glue/site.js';

/** The latest inventory, as this site exposes it. Requests read this, and never ask the batch system. */
export class Cluster {
  #view?: { whole: Inventory; exposed: Inventory; offers: readonly Offer[] };
  #problem?: string = 'the batch system has not answered yet';

  constructor(
    private readonly adapter: Adapter,
    public policies: ReadonlyMap<string, QueuePolicy> | undefined,
  ) {}

  /** A failure is kept as the status's problem, beside the last good inventory. */
  async refresh(): Promise<void> {
    try {
      this.assume(await this.adapter.inventory());
      this.#problem = undefined;
    } catch (error) {
      this.#problem = messageOf(error);
    }
  }

  /** Lets jobs be placed by an inventory from before a restart, while the batch system is away. */
  assume(whole: Inventory): void {
    const exposed = expose(whole, this.policies);
    this.#view = { whole, exposed, offers: offersOf(exposed, this.policies) };
  }

  restrictTo(policies: Cluster['policies']): void {
    this.policies = policies;
    if (this.#view) this.assume(this.#view.whole);
  }

  get inventory(): Inventory | undefined {
    return this.#view?.whole;
  }

  get offers(): readonly Offer[] {
    if (this.#view) return this.#view.offers;
    throw new CremaError('unavailable', `the CE does not know its queues yet: ${this.#problem ?? ''}`);
  }

  get status(): SiteStatus {
    return { inventory: this.#view?.exposed, problem: this.#problem, now: Date.now() };
  }

  /** Queues that the site lists, and the batch system does not have. */
  get missingQueues(): string[] {
    const known = this.#view?.whole.queues.map(({ name }) => name);
    return [...(this.policies?.keys() ?? [])].filter((name) => known && !known.includes(name));
  }
}
