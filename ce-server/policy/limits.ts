import { counted } from '../../base/counted.js';
import { CremaError } from '../../base/errors.js';
import type { Identity } from '../../security/identity.js';
import type { Database } from '../store/database.js';
import { type Load, loadOf } from '../store/load.js';

interface LimitSettings {
  readonly jobs: number;
  readonly perUser: Partial<Load>;
  readonly exceptions: readonly (Partial<Load> & { readonly dn: string })[];
}

type User = Pick<Identity, 'owner' | 'dn'>;

const REMEDY = 'submit it again when some have ended, or cancel some';

/** How much may be live at once, for one user and for the whole CE. */
export class Limits {
  /** A reload brings another list. */
  readonly #byDn = new WeakMap<LimitSettings['exceptions'], ReadonlyMap<string, Partial<Load>>>();

  constructor(
    private readonly db: Database,
    private readonly settings: LimitSettings,
  ) {}

  /** Throws unless there is room for one more job with this many GPUs. Exact within the write that adds the job. */
  require({ owner, dn }: User, gpus: number): void {
    const { jobs: maxJobs, gpus: maxGpus } = this.#of(dn);
    this.requirePossible(dn, gpus);
    const held = loadOf(this.db, owner);
    if (held.jobs >= maxJobs) {
      throw new CremaError(
        'limit-reached',
        `you have ${counted(held.jobs, 'live job')}, and this site allows you ${maxJobs}; ${REMEDY}`,
      );
    }
    // A limit that was lowered leaves users over it, and their jobs with no GPU add nothing to that.
    if (gpus > 0 && held.gpus + gpus > maxGpus) {
      throw new CremaError(
        'limit-reached',
        `your live jobs have ${counted(held.gpus, 'GPU')}, this one needs ${gpus}, and this site allows you ${maxGpus}; ${REMEDY}`,
      );
    }
    if (loadOf(this.db).jobs >= this.settings.jobs) {
      throw new CremaError(
        'not-accepting',
        `this CE is at its limit of ${counted(this.settings.jobs, 'live job')}; try again later, or use another CE`,
      );
    }
  }

  /** Throws where waiting would not help. */
  requirePossible(dn: string, gpus: number): void {
    if (this.#of(dn).jobs === 0)
      throw new CremaError('forbidden', 'this site allows you no jobs; ask it for some');
    const excess = this.excessOf(dn, gpus);
    if (excess !== undefined) throw new CremaError('unsatisfiable', excess);
  }

  /** Why a user may never have a job with this many GPUs, if that is so. */
  excessOf(dn: string, gpus: number): string | undefined {
    const most = this.#of(dn).gpus;
    if (gpus <= most) return undefined;
    const remedy = most > 0 ? 'lower GPUNumber, or use fewer nodes' : 'ask the site for some';
    return `the job would hold ${counted(gpus, 'GPU')}, and this site allows you ${most} at once; ${remedy}`;
  }

  /** Throws unless so many more jobs of a workflow, which has `inAll`, fit. Their GPUs count only from their start. */
  requireMany({ owner, dn }: User, more: number, inAll = more): void {
    this.requirePossible(dn, 0);
    const [allowed, held] = [this.#of(dn).jobs, loadOf(this.db, owner).jobs];
    const needs = `this workflow needs ${counted(inAll, 'live job')}, with its parent`;
    if (inAll > Math.min(allowed, this.settings.jobs)) {
      const limit = Math.min(allowed, this.settings.jobs);
      throw new CremaError('unsatisfiable', `${needs}, and this site allows you ${limit}; split it`);
    }
    if (held + more > allowed) {
      const others = held - (inAll - more);
      throw new CremaError(
        'limit-reached',
        `${needs}; you have ${others}, and this site allows you ${allowed}; ${REMEDY}`,
      );
    }
    if (loadOf(this.db).jobs + more > this.settings.jobs)
      throw new CremaError(
        'not-accepting',
        `${needs}, and this CE has no room for them; try again later, or use another CE`,
      );
  }

  /** How many more GPUs a user's live jobs may have. */
  gpusLeft({ owner, dn }: User): number {
    return Math.max(0, this.#of(dn).gpus - loadOf(this.db, owner).gpus);
  }

  #of(dn: string): Load {
    const { exceptions, perUser } = this.settings;
    if (!this.#byDn.has(exceptions))
      this.#byDn.set(exceptions, new Map(exceptions.map((each) => [each.dn, each])));
    const own = this.#byDn.get(exceptions)?.get(dn);
    return { jobs: own?.jobs ?? perUser.jobs ?? Infinity, gpus: own?.gpus ?? perUser.gpus ?? Infinity };
  }
}
