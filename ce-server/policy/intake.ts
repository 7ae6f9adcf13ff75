import { CremaError } from '../../base/errors.js';
import type { Caller } from '../gate.js';
import { requireAdmin } from '../jobs/access.js';
import type { Store } from '../store/store.js';

/** Whether the CE takes new jobs. Those that it has are not affected, and a restart changes nothing. */
export class Intake {
  #isOpen: boolean;

  constructor(private readonly store: Store) {
    this.#isOpen = store.meta('intake') !== 'closed';
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  async set(caller: Caller, isOpen: boolean): Promise<void> {
    requireAdmin(caller, 'modify', 'enable or disable submission');
    await this.store.db.write(() => this.store.setMeta('intake', isOpen ? 'open' : 'closed'));
    this.#isOpen = isOpen;
  }

  require(): void {
    if (this.isOpen) return;
    throw new CremaError(
      'not-accepting',
      "this CE's administrator has disabled submission; try again later, or use another CE",
    );
  }
}
