import { statfs } from 'node:fs/promises';
import { CremaError, messageOf } from '../base/errors.js';
import { formatBytes } from '../base/units.js';

type Folder = 'stateDir' | 'sandboxDir';

interface Reading {
  readonly folder: Folder;
  freeBytes?: number;
  problem?: string;
  /** While the file system has not answered. */
  askedAt?: number;
}

/** Keeps a reserve free, so that the CE can still record, cancel and purge when its disks are nearly full. */
export class DiskSpace {
  readonly readings: readonly [Reading, Reading] = [{ folder: 'stateDir' }, { folder: 'sandboxDir' }];

  constructor(
    private readonly options: Readonly<Record<Folder, string>> & { readonly reserveBytes: number },
  ) {}

  get reserveBytes(): number {
    return this.options.reserveBytes;
  }

  /** Apart from requests, since a hung mount never answers. */
  async measure(): Promise<void> {
    for (const reading of this.readings) {
      reading.askedAt = Date.now();
      try {
        const { bavail, bsize } = await statfs(this.options[reading.folder]);
        [reading.freeBytes, reading.problem] = [bavail * bsize, undefined];
      } catch (error) {
        reading.problem = messageOf(error);
        throw error;
      } finally {
        reading.askedAt = undefined;
      }
    }
  }

  /** Throws unless the reserve is whole, and would be with this many more bytes of sandbox. */
  require(sandboxBytes = 0): void {
    const [{ freeBytes: stateDir = Infinity }, { freeBytes: sandboxDir = Infinity }] = this.readings;
    if (Math.min(stateDir, sandboxDir - sandboxBytes) >= this.reserveBytes) return;
    const free = formatBytes(stateDir < this.reserveBytes ? stateDir : sandboxDir);
    throw new CremaError(
      'no-space',
      `the CE has ${free} free, and keeps ${formatBytes(this.reserveBytes)} in reserve; purge finished jobs, or try again later`,
    );
  }
}
