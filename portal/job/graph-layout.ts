// Where the nodes of a DAG go: in columns from left to right, each node after all that it waits for.
import { addTo } from '../../base/group.js';
import { sum } from '../../base/sum.js';

interface Node {
  readonly name: string;
  /** All of them come earlier in the list. */
  readonly after: readonly string[];
}

interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Layout<Item> {
  readonly width: number;
  readonly height: number;
  /** `x` is a box's left edge, and `y` its middle. */
  readonly boxes: readonly (Point & { readonly nodes: readonly Item[] })[];
  /** From a right edge to a left edge, one column on. An edge that skips columns is several, joined by lanes. */
  readonly links: readonly { readonly from: Point; readonly to: Point; readonly isLane: boolean }[];
}

export const BOX = { width: 128, height: 50 };
const [COLUMN_GAP, ROW_GAP, LANE_HEIGHT] = [44, 14, 2];
/** More nodes than this with the same neighbours share a box. */
const MAX_TWINS = 6;

/** A box or, with no nodes, a lane that takes a box's edges past a column. */
interface Slot<Item> {
  readonly nodes: Item[];
  readonly column: number;
  readonly before: Slot<Item>[];
  lane?: Slot<Item>;
  y: number;
}

function grouped<Item extends Node>(nodes: readonly Item[]): Item[][] {
  const followers = new Map<string, string[]>();
  for (const { name, after } of nodes) for (const earlier of after) addTo(followers, earlier, name);
  const twins = new Map<string, Item[]>();
  for (const node of nodes)
    addTo(twins, JSON.stringify([node.after.toSorted(), followers.get(node.name)]), node);
  return [...twins.values()].flatMap((group) =>
    group.length > MAX_TWINS ? [group] : group.map((node) => [node]),
  );
}

function columnsOf<Item extends Node>(groups: readonly Item[][]): Slot<Item>[][] {
  const columns = new Map<number, Slot<Item>[]>();
  const slotOf = new Map<string, Slot<Item>>();
  function place(nodes: Item[], column: number, before: Slot<Item>[]) {
    const slot: Slot<Item> = { nodes, column, before, y: 0 };
    addTo(columns, column, slot);
    for (const { name } of nodes) slotOf.set(name, slot);
    return slot;
  }
  function carried(slot: Slot<Item>, column: number) {
    while (slot.column < column) slot = slot.lane ??= place([], slot.column + 1, [slot]);
    return slot;
  }
  for (const nodes of groups) {
    const before = [...new Set(nodes[0]?.after.flatMap((name) => slotOf.get(name) ?? []))];
    const last = Math.max(-1, ...before.map(({ column }) => column));
    place(
      nodes,
      last + 1,
      before.map((slot) => carried(slot, last)),
    );
  }
  return [...columns.values()];
}

export function layOut<Item extends Node>(nodes: readonly Item[]): Layout<Item> {
  const columns = columnsOf(grouped(nodes));
  const roomOf = (slot: Slot<Item>) => (slot.nodes.length > 0 ? BOX.height : LANE_HEIGHT) + ROW_GAP;
  const heightOf = (column: Slot<Item>[]) => sum(column, roomOf);
  const height = Math.max(0, ...columns.map(heightOf));
  for (const column of columns) {
    // Beside what they wait for, which avoids most crossings.
    for (const slot of column) slot.y = sum(slot.before, ({ y }) => y / slot.before.length);
    let top = (height - heightOf(column)) / 2;
    for (const slot of column.toSorted((a, b) => a.y - b.y)) {
      slot.y = top + roomOf(slot) / 2;
      top += roomOf(slot);
    }
  }
  const left = ({ column, y }: Slot<Item>) => ({ x: column * (BOX.width + COLUMN_GAP), y });
  const right = (slot: Slot<Item>) => ({ x: left(slot).x + BOX.width, y: slot.y });
  const slots = columns.flat();
  return {
    width: columns.length * (BOX.width + COLUMN_GAP) - COLUMN_GAP,
    height,
    boxes: slots
      .filter((slot) => slot.nodes.length > 0)
      .map((slot) => ({ ...left(slot), nodes: slot.nodes })),
    links: slots.flatMap((slot) =>
      slot.before.map((earlier) => ({
        from: right(earlier),
        to: left(slot),
        isLane: slot.nodes.length === 0,
      })),
    ),
  };
}
