import { listed } from '../../base/listed.js';
import type { Remark } from './machines.js';

const MAX_NAMED = 5;

/** Gathers remarks, so that a thousand servers with one cause give one warning. */
export class Remarks {
  readonly #servers = new Map<string, Set<string>>();

  readonly add: Remark = (message, { id }) => {
    this.#servers.set(message, (this.#servers.get(message) ?? new Set<string>()).add(id));
  };

  messages(): string[] {
    return [...this.#servers].map(
      ([message, ids]) =>
        `${ids.size === 1 ? 'server' : 'servers'} ${listed([...ids], MAX_NAMED)}: ${message}`,
    );
  }
}
