import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Catalogue } from '../../accelerators/catalogue.js';
import { cardFractionOf } from '../../accelerators/mig.js';
import { attribute } from '../../accounting/attribution/node.js';
import { useOf } from '../../accounting/attribution/use.js';

const cards = (mode = 'Enabled', watts = '100.00') =>
  ['a', 'b'].map((id, index) => `gpu, ${index}, GPU-${id}${id}, ${mode}, ${watts}, NVIDIA L40S`);
const done = (pid, percent, ms, gpu = 'aa', memory = 500) =>
  `done, GPU-${gpu}, ${pid}, ${percent}, ${memory}, ${ms}`;
const live = (pid, owner, gpu = 'aa', figures = '50, 700') =>
  `live, GPU-${gpu}, ${pid}, ${figures}, ${owner}`;

/** One sample every 10 s. The first is from before the job. */
function logOf(samples, { devices = '0', view = 'host', end = 'end', state = cards() } = {}) {
  const lines = samples.flatMap((sample, i) => [`at, ${1000 + 10 * i}`, ...state, ...sample]);
  return [`job, 1000, , ${view}, ${devices}`, ...lines, end, ''].join('\n');
}
const read = async (samples, { gpus = 1, knowsProcesses = true, ...options } = {}) =>
  (await attribute(logOf(samples, options), { gpus, knowsProcesses })).cards;
const UNMEASURED = [{ model: 'NVIDIA L40S' }];

describe('the processes of a job', () => {
  it('are those that finish on its card, and neither earlier ones nor those on the next card', async () => {
    expect(
      await read([
        [done(1, 100, 9000)],
        [live(2, 'job'), done(3, 100, 7000, 'bb')],
        [done(2, 50, 8000), done(4, 10, 1000)],
      ]),
    ).toEqual([
      { model: 'NVIDIA L40S', busySeconds: 4.1, peakMemoryMiB: 500, energyJoules: 2000, isPartial: false },
    ]);
  });

  it("leave out a neighbour's on the same card, whose energy is then nobody's", async () => {
    const samples = [
      [],
      [live(2, 'job'), live(3, 'other')],
      [done(2, 50, 8000), done(3, 40, 9000, 'aa', 9999)],
    ];
    expect(await read(samples)).toMatchObject([
      { busySeconds: 4, peakMemoryMiB: 500, energyJoules: undefined, isPartial: false },
    ]);
    expect(await read([...samples, [done(4, 100, 1000)]])).toMatchObject([
      { busySeconds: 4, isPartial: true },
    ]);
  });

  it('leave out one that ran before the job, or that /proc hides twice', async () => {
    const end = [done(2, 50, 8000), done(3, 40, 9000)];
    const own = live(2, 'job');
    expect(await read([[live(3, 'job')], [own, live(3, 'hidden')], end])).toMatchObject([{ busySeconds: 4 }]);
    expect(await read([[], [own, live(3, 'hidden')], [own, live(3, 'hidden')], end])).toMatchObject([
      { busySeconds: 4 },
    ]);
    expect(await read([[], [own, live(3, 'hidden')], end])).toMatchObject([{ busySeconds: 7.6 }]);
  });

  it('are told apart when a pid is used again', async () => {
    const samples = [
      [done(2, 100, 9000)],
      [live(2, 'job', 'aa', 'N/A, N/A')],
      [done(2, 50, 2000), live(2, 'other')],
      [done(2, 100, 5000), live(2, 'job')],
      [done(2, 50, 2000), done(2, 50, 2000)],
    ];
    expect(await read(samples)).toMatchObject([{ busySeconds: 2, isPartial: false }]);
  });

  it.each([
    [127, false],
    [128, true],
  ])('may be incomplete when %i finish between two samples: %s', async (count, isPartial) => {
    const burst = Array.from({ length: count }, (_, pid) => done(pid, 100, 10));
    expect(await read([[], burst])).toMatchObject([{ busySeconds: count / 100, isPartial }]);
  });

  it('count for the time that they were seen, when KILL ends the log', async () => {
    const running = [live(2, 'job')];
    expect(await read([[], running, running, running], { end: 'done, GPU-aa, 2, 5' })).toMatchObject([
      { busySeconds: 10, peakMemoryMiB: 700, isPartial: true },
    ]);
  });

  it('keep the memory that they were seen with, where the driver says 0 afterwards', async () =>
    expect(await read([[], [live(2, 'job')], [done(2, 50, 8000, 'aa', 0)]])).toMatchObject([
      { peakMemoryMiB: 700 },
    ]));
});

describe("a job's cards", () => {
  const samples = [[], [live(2, 'job', 'bb')], [done(2, 50, 8000, 'bb')]];
  it.each([
    ['a short UUID', { devices: 'GPU-b', knowsProcesses: false }, [4]],
    ['its processes, where CUDA numbers otherwise', { devices: '0' }, [4]],
    ['its processes alone, once those show the numbers to be wrong', { devices: '0 2', gpus: 2 }, [4]],
    ["number alone, for the epilog, which sees the account's other jobs", { knowsProcesses: false }, [0]],
    ['having no others', { devices: '', gpus: 2, knowsProcesses: false }, [0, 4]],
    ['nothing, when none is named and there are more', { devices: '', knowsProcesses: false }, []],
  ])('are known by %s', async (_, options, busy) =>
    expect((await read(samples, options)).map(({ busySeconds }) => busySeconds)).toEqual(busy),
  );
});

describe('in a container, which is told of no processes', () => {
  const pod = { view: 'container', state: cards('Disabled').slice(0, 1) };
  const loads = (...figures) => figures.map((each) => [`load, GPU-aa, ${each}`]);

  it("the job's use is its card's load over time", async () =>
    expect(await read(loads('0, 1', '80, 900', '40, 700', '0, 1'), pod)).toEqual([
      { model: 'NVIDIA L40S', busySeconds: 12, peakMemoryMiB: 900, energyJoules: 3000, isPartial: false },
    ]));

  it.each([
    ['was in use before the job', loads('30, 5000', '80, 6000'), pod],
    ['tells no load, as a MIG slice does', loads('[N/A], 0', '[N/A], 900'), pod],
    ["is shown beside others' cards", loads('0, 1', '80, 900'), { view: 'container' }],
  ])('a card that %s has no figure', async (_, samples, options) =>
    expect(await read(samples, options)).toEqual(UNMEASURED),
  );
});

describe('zero', () => {
  it('is the use of a card that was watched throughout and had no process', async () =>
    expect(await read([[], []])).toMatchObject([{ busySeconds: 0, energyJoules: 1000 }]));

  it.each([
    ['accounting is off', [[], [done(2, 50, 8000)]], { state: cards('Disabled') }],
    ['the card is divided', [[], []], { state: cards('[N/A]') }],
    ['the log stops early', [[], []], { end: '' }],
    ['a container hides finished processes', [[], []], { view: 'container' }],
    ['the utilisation is unknown', [[], [done(2, '[N/A]', 8000)]], {}],
    ["the card's only process is another's, as an MPS server is", [[], [live(3, 'other')]], {}],
  ])('is not said when %s', async (_, samples, options) =>
    expect(await read(samples, options)).toEqual(UNMEASURED),
  );

  it('is not the energy of a card that tells no power', async () =>
    expect(await read([[], []], { state: cards('Enabled', '[N/A]') })).toMatchObject([
      { energyJoules: undefined },
    ]));
});

describe('the use of an allocation', () => {
  const held = (name, count) => ({ model: new Catalogue().describe('GPU', name), count });

  it('goes to the model that the card is', () => {
    const all = [held('k20m', 1), held('a100', 2)];
    const measured = {
      source: 'epilog',
      cards: [{ model: 'NVIDIA A100-SXM4-40GB', busySeconds: 3 }, { model: 'Tesla K20m' }],
    };
    expect(all.map((each) => useOf(each, all, measured, 10))).toEqual([
      undefined,
      { source: 'epilog', devices: 1, busySeconds: 3 },
    ]);
  });

  it.each(['mi210', 'a100_3g.20gb'])('is absent for %s, whatever the log says', (name) => {
    const all = [held(name, 1)];
    expect(
      useOf(all[0], all, { source: 'wrapper', cards: [{ model: name, busySeconds: 3 }] }, 10),
    ).toBeUndefined();
  });

  it('stays within the allocation, whatever the log says', async () => {
    const cell = fc.oneof(fc.nat(5), fc.constantFrom(100, 999999999999, -1, '1e99', 'NaN', 'job', ''));
    const line = fc
      .tuple(
        fc.constantFrom('done, GPU-aa', 'live, GPU-bb', 'at', 'gpu, 0, GPU-aa, Enabled'),
        fc.array(cell, { minLength: 4, maxLength: 4 }),
      )
      .map((cells) => cells.flat().join(', '));
    const all = [held('a100', 1)];
    const property = fc.asyncProperty(fc.array(line), async (lines) => {
      const readings = await read([[], [done(9, 100, 1e9, 'aa', 1e9)], lines], { devices: '0 1', gpus: 2 });
      const use = useOf(all[0], all, { source: 'wrapper', cards: readings }, 10);
      expect(use).toMatchObject({ devices: 1, busySeconds: 10, peakMemoryMiB: 81920 });
      expect(use.energyJoules ?? 0).toSatisfy((joules) => joules >= 0 && joules <= 20_000);
    });
    await fc.assert(property, { seed: 5, numRuns: 200 });
  });
});

it.each([
  ['a100_3g.20gb', 3 / 7],
  ['nvidia_h100_80gb_hbm3_7g.80gb', 1],
  ['1c.3g.40gb', 1 / 7],
  ['1g.6gb', 1 / 4],
  ['a30_2g.12gb', 1 / 2],
  ['a100', undefined],
])('a MIG slice %s is its share of the compute slices', (name, fraction) =>
  expect(cardFractionOf(new Catalogue().describe('GPU', name))).toBe(fraction),
);
