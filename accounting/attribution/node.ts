import { throughTurns } from '../../base/turns.js';
import { CardHistory, type Reading } from './card.js';
import { type Heading, type Line, linesOf } from './log.js';

const MAX_CARDS = 64;

/** What a job did with its cards on one node. */
export interface NodeReadings {
  readonly account: string;
  readonly startTime: number;
  /** The log runs to the job's end. */
  readonly isComplete: boolean;
  readonly cards: readonly Reading[];
}

interface Expected {
  /** Cards for each node; `Infinity` for whole nodes. */
  readonly gpus: number;
  /** The sampler tells the job's processes from those of its account's other jobs. */
  readonly knowsProcesses: boolean;
}

class NodeHistory {
  heading?: Heading;
  isComplete = false;
  readonly cards = new Map<string, CardHistory>();
  #samples = 0;
  #time = 0;
  /** The running pids of each card that this sample lists in full. */
  readonly #listed = new Map<CardHistory, Set<number>>();

  add(line: Line): void {
    if (line.kind === 'job') this.heading ??= line;
    else if (line.kind === 'end') this.isComplete = true;
    else if (line.kind === 'at') {
      this.#endSample();
      this.#samples++;
      this.#time = line.time;
    } else {
      const isFirst = this.#samples <= 1;
      if (line.kind === 'gpu' && isFirst && this.cards.size < MAX_CARDS)
        this.cards.set(line.gpu, new CardHistory(line));
      const card = this.cards.get(line.gpu);
      if (!card) return;
      if (line.kind === 'done') card.finished(line, isFirst);
      else if (line.kind === 'load') card.load.sampled(line, this.#time);
      else if (line.kind === 'gpu') {
        card.sampled(line, this.#time);
        this.#listed.set(card, new Set());
      } else {
        card.running(line, this.#time, isFirst);
        this.#listed.get(card)?.add(line.pid);
      }
    }
  }

  close(): void {
    for (const card of this.cards.values()) card.endSample(new Set());
  }

  #endSample(): void {
    for (const card of this.cards.values()) card.endSample(this.#listed.get(card));
    this.#listed.clear();
  }
}

/** nvidia-smi shows a neighbour's cards too, unless a cgroup hides them. */
function cardsOfJob(all: readonly CardHistory[], { devices }: Heading, expected: Expected): CardHistory[] {
  const named = all.filter(({ card }) =>
    devices.some((name) => (name.startsWith('GPU-') ? card.gpu.startsWith(name) : card.index === name)),
  );
  const used = expected.knowsProcesses ? all.filter((card) => card.hasOwnProcesses) : [];
  const given = devices.length === 0 && all.length <= expected.gpus ? all : named;
  // CUDA may number the cards in another order than nvidia-smi. If the job was seen on a card that it was not given,
  // then those that it was given may be anybody's.
  const isRenumbered = used.some((card) => !given.includes(card));
  return [...new Set([...used, ...(isRenumbered ? [] : given)])].slice(0, expected.gpus);
}

/** Ties the processes in one node's log to the job. Gives `undefined` if the text is no such log. */
export async function attribute(log: string, expected: Expected): Promise<NodeReadings | undefined> {
  const history = new NodeHistory();
  await throughTurns(replay(log, history));
  const { heading, isComplete } = history;
  if (!heading) return undefined;
  const all = [...history.cards.values()];
  const seesFinished = !heading.isContained || all.some((card) => card.showsFinished);
  // A container that is shown no more cards than its job holds has been given them whole.
  const goesByLoad = !seesFinished && all.length <= expected.gpus;
  const readingOf = (card: CardHistory) =>
    (goesByLoad ? card.readingOfLoad(isComplete) : undefined) ?? card.reading(isComplete && seesFinished);
  return {
    account: heading.account,
    startTime: heading.time,
    isComplete,
    cards: cardsOfJob(all, heading, expected).map(readingOf),
  };
}

function* replay(log: string, history: NodeHistory): Generator<undefined> {
  let count = 0;
  for (const line of linesOf(log)) {
    if (line) history.add(line);
    if (++count % 1000 === 0) yield;
  }
  history.close();
}
