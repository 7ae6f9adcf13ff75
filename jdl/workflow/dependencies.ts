import type { Definition, Expression } from '../classad/syntax.js';
import { nearMisses } from '../spelling.js';
import { showName } from '../text.js';
import type { Header } from './header.js';
import type { Member } from './members.js';

const MAX_DEPENDENCIES = 100_000;
const MAX_SHOWN = 50;
const EXAMPLE = 'write Dependencies = { {a, b}, {{a, b}, c} }; for a before b, and both before c';

/** Which nodes each node comes after. */
export class Dependencies {
  readonly #byName: ReadonlyMap<string, Member>;
  /** With where each is written in the workflow's own file. */
  readonly #before = new Map<Member, Map<Member, number>>();
  #count = 0;

  constructor(
    private readonly header: Header,
    private readonly members: readonly Member[],
  ) {
    this.#byName = new Map(members.map((member) => [member.name.toLowerCase(), member]));
  }

  find(name: string): Member | undefined {
    return this.#byName.get(name.toLowerCase());
  }

  noSuchNode(name: string): string {
    const [meant] = nearMisses(
      name,
      [...this.#byName.values()].map((member) => member.name),
    );
    return `there is no node ${showName(name)}; ${meant ? `did you mean ${meant}?` : 'name one of Nodes'}`;
  }

  read({ expression }: Definition): void {
    if (expression.kind !== 'list')
      return this.header.fail(expression, `Dependencies must be a list; ${EXAMPLE}`);
    for (const pair of expression.items) {
      const [first, second, extra] = pair.kind === 'list' ? pair.items : [];
      if (!first || !second || extra)
        return this.header.fail(pair, `a dependency must be a pair; ${EXAMPLE}`);
      const [earlier, later] = [this.#named(first), this.#named(second)];
      this.#allow(earlier.length * later.length, pair.offset);
      for (const after of later) for (const before of earlier) this.#link(before, after, pair.offset);
    }
  }

  add(before: Member, after: Member, offset: number): void {
    this.#allow(1, offset);
    this.#link(before, after, offset);
  }

  before(member: Member): Member[] {
    return [...(this.#before.get(member)?.keys() ?? [])];
  }

  /** The nodes as they are written, except that none precedes one that it comes after. Refuses a cycle. */
  inOrder(): Member[] {
    const done = new Set<Member>();
    // A stack of its own, since a chain may be thousands of nodes long.
    const path: { member: Member; left: Member[] }[] = [];
    const onPath = new Set<Member>();
    const enter = (member: Member) => {
      if (onPath.has(member))
        this.#refuseCycle(
          path.map((step) => step.member),
          member,
        );
      if (done.has(member)) return;
      onPath.add(member);
      path.push({ member, left: this.before(member).reverse() });
    };
    for (const start of this.members) {
      enter(start);
      for (let step; (step = path.at(-1));) {
        const next = step.left.pop();
        if (next) {
          enter(next);
          continue;
        }
        onPath.delete(step.member);
        done.add(step.member);
        path.pop();
      }
    }
    return [...done];
  }

  #refuseCycle(path: readonly Member[], again: Member): never {
    const cycle = [again, ...path.slice(path.indexOf(again)).reverse()];
    const names = cycle.map(({ name }) => name);
    if (names.length > MAX_SHOWN) names.splice(MAX_SHOWN - 1, names.length - MAX_SHOWN, '…');
    const offset = this.#before.get(again)?.get(cycle.at(-2) ?? again) ?? again.offset;
    return this.header.fail(
      { offset },
      `the dependencies form a cycle: ${names.join(' -> ')}; remove one of them`,
    );
  }

  #named(side: Expression): Member[] {
    return (side.kind === 'list' ? side.items : [side]).map((item) => {
      const name = item.kind === 'reference' ? item.name : item.kind === 'literal' && item.value;
      if (typeof name !== 'string') return this.header.fail(item, `a dependency must name nodes; ${EXAMPLE}`);
      return this.find(name) ?? this.header.fail(item, this.noSuchNode(name));
    });
  }

  #allow(more: number, offset: number): void {
    if ((this.#count += more) <= MAX_DEPENDENCIES) return;
    const limit = MAX_DEPENDENCIES.toLocaleString('en-US');
    this.header.fail(
      { offset },
      `there are over ${limit} dependencies; put one node between two large groups`,
    );
  }

  #link(before: Member, after: Member, offset: number): void {
    const known = this.#before.get(after) ?? new Map<Member, number>();
    this.#before.set(after, known.set(before, offset));
  }
}
