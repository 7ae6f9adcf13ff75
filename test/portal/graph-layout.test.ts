import fc from 'fast-check';
import { expect, it } from 'vitest';
import { BOX, layOut } from '../../portal/job/graph-layout.js';

const node = (name, ...after) => ({ name, after });

/** Each node waits for some of those before it. */
const dags = fc
  .array(fc.uniqueArray(fc.nat(30), { maxLength: 4 }), { minLength: 1, maxLength: 30 })
  .map((lists) =>
    lists.map((list, index) => node(`n${index}`, ...list.filter((n) => n < index).map((n) => `n${n}`))),
  );

it('boxes never overlap, and the lines from each lead back to exactly what its nodes wait for', () => {
  const property = fc.property(dags, (nodes) => {
    const { boxes, links, width, height } = layOut(nodes);
    const boxAt = (x, y) => boxes.find((box) => box.x === x && box.y === y);
    const sourcesOf = (x, y) =>
      links
        .filter(({ to }) => to.x === x && to.y === y)
        .flatMap(
          ({ from }) => boxAt(from.x - BOX.width, from.y)?.nodes ?? sourcesOf(from.x - BOX.width, from.y),
        );

    expect(boxes.flatMap((box) => box.nodes)).toHaveLength(nodes.length);
    for (const box of boxes) {
      const near = boxes.filter(
        ({ x, y }) => Math.abs(x - box.x) < BOX.width && Math.abs(y - box.y) < BOX.height,
      );
      expect(near).toEqual([box]);
      expect([
        box.x + BOX.width <= width,
        box.y >= BOX.height / 2,
        box.y + BOX.height / 2 <= height,
      ]).not.toContain(false);
      const sources = sourcesOf(box.x, box.y).map(({ name }) => name);
      for (const { after } of box.nodes) expect(sources.toSorted()).toEqual(after.toSorted());
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

it('a wide fan is one box', () => {
  const fan = Array.from({ length: 900 }, (_, index) => node(`dock${index}`, 'split'));
  const { boxes, links } = layOut([node('split'), ...fan, node('merge', ...fan.map(({ name }) => name))]);
  expect(boxes.map(({ nodes }) => nodes.length)).toEqual([1, 900, 1]);
  expect(links).toHaveLength(2);
});
