import { expect, it } from 'vitest';
import { belongingTo } from '../../blah/ownership.js';

const OURS = { tag: 'crema_1', account: 'grid1', batchId: '7', submitTime: 5000 };

it.each([
  ['the job itself', {}, {}],
  ['a twin', { batchId: '8' }, { batchId: '8' }],
  ['the job under a new name', { tag: 'mine', submitTime: 5002 }, { submitTime: 5002, renamedTo: 'mine' }],
])('an attempt owns %s', (_, listed, found) => {
  expect(belongingTo([OURS], [{ ...OURS, ...listed }])).toEqual([{ ...OURS, ...found }]);
});

it.each([
  ["another account's job with its tag and id", { account: 'grid2' }],
  ['a later job that was given its id', { tag: 'mine', submitTime: 90_000 }],
  ['a job with its id, another name and no submit time', { tag: 'mine', submitTime: undefined }],
])('an attempt does not own %s', (_, listed) => {
  expect(belongingTo([OURS], [{ ...OURS, ...listed }])).toEqual([]);
});

it("a job that takes the tag of its account's other attempt is still known for what it is", () => {
  const other = { ...OURS, tag: 'crema_2', batchId: '8' };
  expect(belongingTo([OURS, other], [{ ...OURS, tag: other.tag }])).toEqual([
    { ...OURS, renamedTo: other.tag },
  ]);
});
