interface Line<Item> {
  readonly waiting: Set<Item>;
  /** Kept, since a new iterator would first step over all that was deleted. */
  readonly next: Iterator<Item, undefined>;
  running: number;
  /** How many items were begun so far. */
  begun: number;
}

interface FairLimits {
  readonly inAll: number;
  readonly perOwner: number;
  /** Items of one owner that are begun in a row, by default 1. More make better use of an account's worker. */
  readonly perTurn?: number;
}

/** Works through items a few at a time, taking their owners in turn, so that one's burst holds nobody up. */
export class FairQueue<Item> {
  /** In the order in which owners are served next. */
  readonly #owners = new Map<string, Line<Item>>();
  readonly #items = new Set<Item>();
  #running = 0;
  #isServeDue = false;

  /** @param work Must not reject. */
  constructor(
    private readonly work: (item: Item) => Promise<void>,
    private readonly limits: FairLimits,
  ) {}

  /** Whether the item waits, or is being worked on. */
  has(item: Item): boolean {
    return this.#items.has(item);
  }

  isAnyWaiting(owner: string): boolean {
    return (this.#owners.get(owner)?.waiting.size ?? 0) > 0;
  }

  add(owner: string, item: Item): void {
    if (this.has(item)) return;
    this.#items.add(item);
    (this.#owners.get(owner) ?? this.#open(owner)).waiting.add(item);
    this.#serve();
  }

  #open(owner: string): Line<Item> {
    const waiting = new Set<Item>();
    const line = { waiting, next: waiting.values(), running: 0, begun: 0 };
    this.#owners.set(owner, line);
    return line;
  }

  #serve(): void {
    const { inAll, perOwner, perTurn = 1 } = this.limits;
    if (this.#running >= inAll) return;
    // An owner whose turn is over moves to the end of the map, where this loop meets them again.
    for (const [owner, line] of this.#owners) {
      while (line.waiting.size > 0 && line.running < perOwner) {
        if (this.#running >= inAll) return;
        const isTurnOver = ++line.begun % perTurn === 0;
        if (isTurnOver && this.#owners.delete(owner)) this.#owners.set(owner, line);
        this.#begin(owner, line);
        if (isTurnOver) break;
      }
    }
  }

  #begin(owner: string, line: Line<Item>): void {
    const item = line.next.next().value as Item;
    line.waiting.delete(item);
    line.running++;
    this.#running++;
    void this.work(item).finally(() => {
      this.#items.delete(item);
      this.#running--;
      if (--line.running === 0 && line.waiting.size === 0) this.#owners.delete(owner);
      this.#serveSoon();
    });
  }

  /** Work may end with no input or output, and thousands of such items must not make one turn of the event loop. */
  #serveSoon(): void {
    if (this.#isServeDue) return;
    this.#isServeDue = true;
    setImmediate(() => {
      this.#isServeDue = false;
      this.#serve();
    });
  }
}
