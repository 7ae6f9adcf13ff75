import { type Located, MAX_LIST_ENTRIES, Unsuitable } from '../kinds.js';
import type { Report } from '../report.js';
import type { Ending } from '../spec.js';
import { MAX_SPELLING_CHECKS, nearMisses } from '../spelling.js';
import { showName } from '../text.js';
import type { Reader } from './values.js';

/** A value, with the name and the place under which the job gives it. */
export interface Given<T = string> extends Located<T> {
  readonly label: string;
}

/** What becomes of an attribute or an element. The manual's tables are made of these. */
export type Rule<Read> =
  | { readonly about: string; readonly read: Read }
  | { readonly ignored: string }
  | { readonly refused: string };

export interface Settings {
  name: string;
  stdin: string;
  stdout: string;
  stderr: string;
  join: boolean;
  logFolder: string;
  queue: string;
  delegationId: string;
  cpus: number;
  cpusPerNode: number;
  wholeNodes: boolean;
  memoryMiBPerCpu: number;
  wallSeconds: number;
  cpuSeconds: number;
  cpuSecondsPerCpu: number;
  gpus: number;
  gpuModel: string;
  mics: number;
}

export interface Program {
  readonly path?: Given;
  readonly arguments: Given[];
  readonly successExitCode?: number | 'any';
}

export interface File {
  readonly name: Given;
  /** A URL or, for an upload, a path on the client. */
  readonly other?: Given;
  readonly sentAfter?: readonly Ending[];
}

interface Lists {
  inputs: File;
  outputs: File;
  variables: { readonly name: Given; readonly value: Given };
  environments: {
    readonly name: Given;
    readonly arguments: Given[];
    readonly orNewer?: boolean;
    readonly isOptional?: boolean;
  };
}

/** A site's refusals name JDL's attributes. */
const JDL_NAMES: Readonly<Record<string, readonly (keyof Settings)[] | undefined>> = {
  QueueName: ['queue'],
  CPUNumber: ['cpus'],
  SMPGranularity: ['cpusPerNode', 'cpus'],
  WholeNodes: ['wholeNodes'],
  MaxMemory: ['memoryMiBPerCpu'],
  MaxWallTime: ['wallSeconds', 'cpuSecondsPerCpu', 'cpuSeconds'],
  GPUNumber: ['gpus'],
  GPUModel: ['gpuModel'],
  MICNumber: ['mics'],
};

/** What an ADL or an xRSL says, before the rules that the two share. */
export class Draft {
  readonly programs: Partial<Record<'command' | 'prologue' | 'epilogue', Program>> = {};
  readonly lists: { readonly [Key in keyof Lists]: Lists[Key][] } = {
    inputs: [],
    outputs: [],
    variables: [],
    environments: [],
  };
  /** Names of inputs. */
  readonly executables: Given[] = [];
  readonly #settings = new Map<keyof Settings, Given<unknown>>();
  #spellingChecks = 0;

  constructor(readonly report: Report) {}

  /** Nothing if the text is refused. */
  read<T>(given: Given, reader: Reader<T>): Given<T> | undefined {
    const value = reader(given.value);
    if (!(value instanceof Unsuitable)) return { label: given.label, offset: given.offset, value };
    this.refuse(given, value.remedy ? `${value.problem}; ${value.remedy}` : value.problem);
    return undefined;
  }

  /** An empty text sets nothing: clients write those for what the job leaves out. */
  set<Key extends keyof Settings>(key: Key, given: Given | undefined, reader: Reader<Settings[Key]>): void {
    const read = given?.value ? this.read(given, reader) : undefined;
    if (!read) return;
    const earlier = this.get(key);
    if (earlier !== undefined && earlier !== read.value)
      this.warn(read, 'is set again, and the last value counts; remove the other');
    this.#settings.set(key, read);
  }

  replace<Key extends keyof Settings>(key: Key, given: Given, reader: Reader<Settings[Key]>): void {
    this.#settings.delete(key);
    this.set(key, given, reader);
  }

  given<Key extends keyof Settings>(key: Key): Given<Settings[Key]> | undefined {
    return this.#settings.get(key) as Given<Settings[Key]> | undefined;
  }

  get<Key extends keyof Settings>(key: Key): Settings[Key] | undefined {
    return this.given(key)?.value;
  }

  add<Key extends keyof Lists>(key: Key, entry: Lists[Key]): void {
    const { label, offset } = entry.name;
    if (this.lists[key].push(entry) > MAX_LIST_ENTRIES)
      this.report.fail(offset, `${label} has more than ${MAX_LIST_ENTRIES} entries; pack them into one file`);
  }

  /** Gives the rule's reader, or says why the job does not get what it asks for here. */
  follow<Read>(
    rule: Rule<Read> | undefined,
    at: Omit<Given, 'value'>,
    known: readonly string[],
    isOptional = false,
  ): Read | undefined {
    if (!rule) {
      const meant = ++this.#spellingChecks <= MAX_SPELLING_CHECKS ? nearMisses(at.label, known) : [];
      const unknown = `${showName(at.label)} is not known here and is ignored`;
      if (meant.length > 0) this.report.hint(at.offset, `${unknown}; did you mean ${meant.join(' or ')}?`);
      else this.report.warn(at.offset, unknown);
    } else if ('read' in rule) return rule.read;
    else if ('ignored' in rule) this.warn(at, `is ignored: ${rule.ignored}`);
    else if (isOptional) this.warn(at, 'is optional and not supported, and so is ignored');
    else this.refuse(at, `is not supported; ${rule.refused}`);
    return undefined;
  }

  refuse({ label, offset }: Omit<Given, 'value'>, problem: string): void {
    this.report.error(offset, `${label} ${problem}`);
  }

  warn({ label, offset }: Omit<Given, 'value'>, problem: string): void {
    this.report.warn(offset, `${label} ${problem}`);
  }

  /** Where the job says what JDL would say with this attribute. `index` counts runtime environments. */
  offsetOf(attribute: string, index = 0): number | undefined {
    if (attribute === 'RuntimeEnvironment') return this.lists.environments[index]?.name.offset;
    return JDL_NAMES[attribute]?.map((key) => this.given(key)).find(Boolean)?.offset;
  }
}
