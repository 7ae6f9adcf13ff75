// A made-up site of middling size: its nodes, its past day, and a year of usage.
import { record } from '../accounting/records.js';

let seed = 7;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
const pick = (items) => items[Math.floor(random() ** 1.7 * items.length)];

const RACKS = [
  { prefix: 'amp', count: 14, gres: 'a100', gpus: 4, queues: ['gpu', 'batch'], down: [9] },
  { prefix: 'hop', count: 8, gres: 'h100', gpus: 8, queues: ['gpu', 'long'], down: [] },
  { prefix: 'tur', count: 11, gres: 't4', gpus: 2, queues: ['batch'], down: [3, 4] },
];

const NODES = RACKS.flatMap(({ prefix, count, down, ...rack }) =>
  Array.from({ length: count }, (_, index) => {
    const isDown = down.includes(index);
    const used = isDown ? 0 : Math.min(rack.gpus, Math.floor(random() * rack.gpus * 2.1));
    return { ...rack, name: prefix + String(index + 1).padStart(2, '0'), isDown, used };
  }),
);

const gpus = (of) => NODES.reduce((sum, node) => sum + of(node), 0);
const [TOTAL, USED, DOWN] = [gpus((n) => n.gpus), gpus((n) => n.used), gpus((n) => (n.isDown ? n.gpus : 0))];
const JOBS = { gpu: [41, 23], batch: [17, 6], long: [9, 2] };

/** As sinfo, scontrol and squeue print them. */
export const SLURM = {
  nodes: NODES.flatMap(({ name, queues, isDown, gres, gpus, used }) =>
    queues.map(
      (queue) =>
        `${name}|${queue}|${isDown ? 'drained' : 'mixed'}|${(used * 56) / gpus}/0/0/64|2|524288|gpu:${gres}:${gpus}|gpu:${gres}:${used}|`,
    ),
  ),
  partitions: [
    'PartitionName=gpu Default=YES State=UP MaxTime=12:00:00',
    'PartitionName=batch Default=NO State=UP MaxTime=2-00:00:00',
    'PartitionName=long Default=NO State=DRAIN MaxTime=7-00:00:00',
  ],
  jobs: Object.entries(JOBS).flatMap(([queue, [running, waiting]]) => [
    ...Array(running).fill(`${queue}|RUNNING|`),
    ...Array(waiting).fill(`${queue}|PENDING|`),
  ]),
};

/** A day in steps of five minutes, walking back from the present. */
export function samples(now) {
  let [used, waiting] = [USED, 31];
  return Array.from({ length: 287 }, (_, back) => {
    const wave = Math.sin(back / 30);
    used += (random() - 0.5) * 5 + (USED + 22 * wave - used) / 9;
    waiting += (random() - 0.5) * 5 + (31 + 30 * wave - waiting) / 9;
    const gpusDown = back < 100 ? DOWN : 4;
    const gpusUsed = Math.min(Math.round(used), TOTAL - gpusDown);
    return [
      { step: 300, at: now - (now % 300) - 300 * (back + 1), queue: '' },
      {
        running: Math.round((gpusUsed * 67) / USED),
        waiting: Math.max(0, Math.round(waiting)),
        gpusUsed,
        gpusFree: TOTAL - gpusDown - gpusUsed,
        gpusDown,
      },
    ];
  });
}

const USERS = [
  ['Docking service', 'bio.example.org', 0.85],
  ['Pilot factory', 'physics.example.org', 0.7],
  ['Training pipeline', 'ml.example.org', 0.9],
  ['Cryo-EM service', 'bio.example.org', 0.55],
  ['Forecast robot', 'climate.example.org', 0.6],
  ['Notebook hub', 'ml.example.org', 0.2],
];
const MODELS = [
  ['A100', 4],
  ['H100', 8],
  ['Tesla T4', 2],
];

export const usage = (now) =>
  Array.from({ length: 1500 }, (_, index) => {
    const [[name, vo, efficiency], [model, count]] = [pick(USERS), pick(MODELS)];
    const endTime = Math.round(now - random() ** 1.25 * 364 * 86_400);
    const wallSeconds = Math.round(3600 + random() * 170_000);
    const allocatedSeconds = count * wallSeconds;
    const share = random() < 0.02 ? random() * 0.04 : efficiency * (0.9 + random() * 0.2);
    const use = { source: 'epilog', devices: count, busySeconds: allocatedSeconds * share };
    const isMeasured = model !== 'Tesla T4' || random() < 0.3;
    return record({
      id: `example-${index}`,
      jobId: `CREAM${100_000_000 + Math.floor(random() * 899_999_999)}`,
      dn: `/DC=org/DC=example/OU=Robots/CN=${name}`,
      vo,
      fqan: `/${vo}`,
      startTime: endTime - wallSeconds,
      endTime,
      wallSeconds,
      cpus: count * 6,
      cpuSeconds: allocatedSeconds * 4,
      accelerators: [{ type: 'GPU', model, count, allocatedSeconds, use: isMeasured ? use : undefined }],
    });
  });
