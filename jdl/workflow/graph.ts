// Collections and DAGs.
import { sum } from '../../base/sum.js';
import { formatBytes, MiB } from '../../base/units.js';
import type { Definition } from '../classad/syntax.js';
import { Description, isAttribute } from '../description.js';
import { type JdlFile, readFile } from '../parse.js';
import type { OutputFile } from '../spec.js';
import { quote, utf8Length } from '../text.js';
import { Dependencies } from './dependencies.js';
import { findDefinition, type Header, literal, without } from './header.js';
import { type Member, readMembers, readRetries } from './members.js';
import { NodeReader } from './node-reader.js';
import { referencesIn, resolveOutputs } from './passing.js';
import type { ParsedNode, ParsedWorkflow } from './workflow.js';

/** Of all the files of a workflow's nodes. */
const MAX_NODE_FILE_BYTES = 4 * MiB;
const NOT_INHERITED = ['Type', 'JobName', 'edg_jobid'];
/** A node that sets one of these inherits neither. */
const DESTINATIONS = ['OutputSandboxBaseDestURI', 'OutputSandboxDestURI'];
const ONLY_IN_DAG = 'the nodes of a collection do not wait for each other; write Type = "DAG";';

type Texts = Readonly<Record<string, string>>;

export class Graph implements Pick<ParsedWorkflow, 'size' | 'nodeFiles' | 'expand' | 'warnings'> {
  readonly size: number;
  readonly nodeFiles: readonly string[];
  readonly #members: readonly Member[];
  readonly #written: readonly Definition[];
  readonly #heritable: readonly Definition[];
  readonly #retries?: number;
  readonly #files = new Map<string, JdlFile>();

  constructor(
    private readonly header: Header,
    type: Definition,
    private readonly isDag: boolean,
  ) {
    const { members, dependencies } = readMembers(header, type);
    this.#members = members;
    this.size = members.length;
    this.nodeFiles = [...new Set(members.flatMap(({ body }) => (typeof body === 'string' ? body : [])))];
    this.#written = [header.take('Dependencies'), dependencies].filter((each) => each !== undefined);
    if (!isDag && this.#written[0]) header.fail(this.#written[0], `Dependencies is refused: ${ONLY_IN_DAG}`);
    this.#retries = readRetries(header, header.take('DefaultNodeRetryCount'));
    const attributes = without(header.definitions, ...NOT_INHERITED).filter(({ name }) => isAttribute(name));
    this.#heritable = [...new Map(attributes.map((each) => [each.name.toLowerCase(), each])).values()];
  }

  *expand(texts: Texts = {}): Generator<ParsedNode | undefined> {
    const { header } = this;
    const dependencies = new Dependencies(header, this.#members);
    for (const written of this.#written) dependencies.read(written);
    this.#checkSize(texts);
    for (const member of this.#members) {
      this.#addImplied(member, this.#bodyOf(member, texts), dependencies);
      yield;
    }

    const [reader, seen] = [new NodeReader(), new Set<readonly Definition[]>()];
    const done = new Map<
      Member | undefined,
      { name: string; place: number; outputs: readonly OutputFile[] }
    >();
    const producerOf = (name: string) => done.get(dependencies.find(name)) ?? { name, outputs: [] };
    for (const member of dependencies.inOrder()) {
      const body = this.#bodyOf(member, texts);
      const { report } = body;
      const definitions = this.#definitionsOf(member, body);
      const inputs = findDefinition(definitions, 'InputSandbox');
      const passed = inputs && resolveOutputs(inputs.expression, report, producerOf);
      if (passed) definitions[definitions.indexOf(inputs)] = { ...inputs, expression: passed.sandbox };
      const around = {
        outer: header.evaluator,
        outputs: passed?.outputs,
        isRepeat: seen.has(body.definitions),
      };
      const node = reader.read(member.name, { definitions, report }, around);
      seen.add(body.definitions);
      done.set(member, { name: member.name, place: done.size, outputs: node.spec.outputs });
      yield { ...node, after: dependencies.before(member).flatMap((each) => done.get(each)?.place ?? []) };
    }
    // Only now is it known what no node refers to. Reading that warns of it.
    const unread = header.definitions.filter((each) => !isAttribute(each.name) && !header.isOwn(each));
    new Description(unread, header.report);
  }

  warnings() {
    return [this.header, ...this.#files.values()].flatMap(({ report }) => report.conclude());
  }

  #checkSize(texts: Texts): void {
    const bytes = sum(Object.values(texts), utf8Length);
    if (bytes <= MAX_NODE_FILE_BYTES) return;
    const limit = formatBytes(MAX_NODE_FILE_BYTES);
    this.header.report.fail(0, `the nodes' files come to over ${limit}; move data to an input file`);
  }

  #bodyOf(member: Member, texts: Texts): JdlFile {
    const { body } = member;
    if (typeof body !== 'string') return { definitions: body, report: this.header.report };
    const text = Object.hasOwn(texts, body) ? texts[body] : undefined;
    if (text === undefined) {
      const remedy = 'submit it with crema submit (in the API, give its text in nodeFiles)';
      return this.header.fail(
        member,
        `File ${quote(body)} of node ${member.name} did not come with the job; ${remedy}`,
      );
    }
    const file = this.#files.get(body) ?? readFile(text, body);
    this.#files.set(body, file);
    return file;
  }

  /** A node comes after each whose output it takes. */
  #addImplied(member: Member, { definitions, report }: JdlFile, dependencies: Dependencies): void {
    const inputs = findDefinition(definitions, 'InputSandbox');
    for (const { node, offset } of inputs ? referencesIn(inputs.expression) : []) {
      if (!this.isDag) report.fail(offset, `InputSandbox takes another node's output, but ${ONLY_IN_DAG}`);
      const producer = dependencies.find(node) ?? report.fail(offset, dependencies.noSuchNode(node));
      dependencies.add(producer, member, report === this.header.report ? offset : member.offset);
    }
  }

  /** Its own, and the outer record's that it does not set. In a file of its own, those count as its first line. */
  #definitionsOf(member: Member, { definitions, report }: JdlFile): Definition[] {
    const place = (offset: number) => (report === this.header.report ? offset : 0);
    const retries = member.retries ?? (findDefinition(definitions, 'RetryCount') ? undefined : this.#retries);
    const own =
      retries === undefined
        ? definitions
        : [
            ...without(definitions, 'RetryCount'),
            literal('RetryCount', BigInt(retries), place(member.offset)),
          ];
    const names = [
      ...own.map(({ name }) => name),
      ...(findDefinition(own, ...DESTINATIONS) ? DESTINATIONS : []),
    ];
    const keys = new Set(names.map((name) => name.toLowerCase()));
    const inherited = this.#heritable.filter(({ name }) => !keys.has(name.toLowerCase()));
    return [...inherited.map(({ name, expression }) => fromRoot(name, place(expression.offset))), ...own];
  }
}

function fromRoot(name: string, offset: number): Definition {
  const base = { kind: 'reference', offset, name: 'root', quoted: false } as const;
  return {
    name,
    offset,
    expression: { kind: 'path', offset, base, keys: [{ kind: 'literal', offset, value: name }] },
  };
}
