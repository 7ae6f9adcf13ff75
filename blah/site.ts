// A site's control over batch jobs: fixed directives, accounts, and its hook.
import { CremaError, messageOf } from '../base/errors.js';
import { formatBytes, KiB } from '../base/units.js';
import { termsOf } from '../jdl/requirements.js';
import type { Capabilities } from './capabilities.js';
import type { Resources, SiteAdditions } from './launch.js';
import { complaintOf } from './replies.js';
import type { Runner } from './runner.js';

const MAX_HOOK_BYTES = 64 * KiB;

interface SiteOptions {
  readonly type: string;
  readonly directives: readonly string[];
  readonly accounts: Readonly<Record<string, string>>;
  readonly hook?: string;
  readonly queues?: readonly { readonly name: string; readonly directives?: readonly string[] }[];
}

/** What the hook reads, as JSON. docs/site-control.md describes it. */
export interface HookJob {
  readonly id: string;
  readonly name?: string;
  readonly attempt: number;
  readonly queue?: string;
  /** Absent in a preview, for which the hook runs as whoever asked for it. */
  readonly account?: string;
  readonly dn?: string;
  readonly vo?: string;
  readonly fqan?: string;
  readonly resources: Resources;
  readonly ceRequirements?: string;
}

export class SiteControl {
  constructor(
    private readonly options: SiteOptions,
    private readonly syntax: Capabilities['siteDirective'],
    private readonly runner: Runner,
  ) {
    const { type, directives, accounts, queues = [] } = options;
    const given = [
      ...directives,
      ...Object.keys(accounts),
      ...queues.flatMap((queue) => queue.directives ?? []),
    ];
    if (!syntax && given.length > 0)
      throw new CremaError('invalid-config', `${type} has no directives and no accounts; remove those keys`);
    for (const line of [...directives, ...queues.flatMap((queue) => queue.directives ?? [])])
      this.#fixed(line);
  }

  /** Rejects, as `unsatisfiable`, if the hook fails in any way. */
  async additionsFor(job: HookJob): Promise<SiteAdditions> {
    const { directives, queues } = this.options;
    const fixed = [...directives, ...(queues?.find(({ name }) => name === job.queue)?.directives ?? [])];
    const printed = await this.#runHook(job);
    const isDirective = (line: string) => this.syntax?.pattern.test(line) === true;
    const commands = printed.filter((line) => !isDirective(line));
    // Most likely a hook that was written for another batch system.
    const foreign = commands.find((line) => /^#(SBATCH|PBS|BSUB|\$)\s/.test(line));
    if (foreign !== undefined)
      throw this.#failure(`it printed ${JSON.stringify(foreign)}, which ${this.options.type} does not read`);
    return {
      directives: [...fixed.map((line) => this.#fixed(line)), ...printed.filter(isDirective)],
      commands: commands.filter((line) => !line.startsWith('#')),
      project: this.#projectOf(job),
    };
  }

  #fixed(written: string): string {
    const { prefix = '', pattern } = this.syntax ?? {};
    const line = written.startsWith('#') ? written : prefix + written;
    if (pattern?.test(line)) return line;
    throw new CremaError(
      'invalid-config',
      `${JSON.stringify(written)} is not a directive of ${this.options.type}`,
    );
  }

  /** By the job's FQAN, else by the nearest group above it, else by its VO. */
  #projectOf({ fqan = '', vo = '' }: HookJob): string | undefined {
    const plain = (text: string) => text.replace(/\/(Role|Capability)=NULL/g, '');
    const accounts = new Map(Object.entries(this.options.accounts).map(([key, name]) => [plain(key), name]));
    const parts = plain(fqan).split('/');
    const keys = [...parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join('/')), vo];
    return keys.map((key) => accounts.get(key)).find((name) => name !== undefined);
  }

  async #runHook(job: HookJob): Promise<string[]> {
    const { hook, type } = this.options;
    if (hook === undefined) return [];
    const requirements = job.ceRequirements === undefined ? undefined : termsOf(job.ceRequirements);
    const input = `${JSON.stringify({ batchSystem: type, ...job, requirements })}\n`;
    const command = { argv: [hook], input } as const;
    const completed = await (
      job.account === undefined ? this.runner.query(command) : this.runner.runAs(job.account, command)
    ).catch((error: unknown) => {
      throw this.#failure(messageOf(error));
    });
    if (completed.exitCode !== 0) throw this.#failure(complaintOf(completed));
    if (completed.stdout.length > MAX_HOOK_BYTES)
      throw this.#failure(`it printed over ${formatBytes(MAX_HOOK_BYTES)}`);
    const lines = completed.stdout.split('\n').map((line) => line.trim());
    if (lines.some((line) => /[^\P{Cc}\t]/u.test(line)))
      throw this.#failure('it printed a control character');
    return lines.filter((line) => line !== '');
  }

  #failure(why: string): CremaError {
    return new CremaError('unsatisfiable', `the site's submit hook failed: ${why}`);
  }
}
