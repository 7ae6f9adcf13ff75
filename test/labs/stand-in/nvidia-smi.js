// nvidia-smi.js DIR ARGUMENT...: stands in for nvidia-smi and its driver, whose table follows the open kernel module's
// rules. DIR/cards.json has the node's cards, and DIR/journal a line for each context that opens or closes:
//   open INDEX PID UNIX-MS UTILISATION MIB
//   close INDEX PID UNIX-MS
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const FINISHED_KEPT = 128;
const [dir, ...args] = process.argv.slice(2);
const option = (name) => args.find((arg) => arg.startsWith(`--${name}=`))?.split('=')[1];
const settings = JSON.parse(readFileSync(join(dir, 'cards.json'), 'utf8'));
const cards = settings.map((card, index) => ({ ...card, index, live: new Map(), finished: new Map() }));

function replay([event, index, pid, time, utilization, memory]) {
  const { live, finished, accounting } = cards[index];
  if (event === 'open' && accounting === 'Enabled') live.set(pid, { pid, since: time, utilization, memory });
  if (event !== 'close' || !live.has(pid)) return;
  finished.delete(pid);
  finished.set(pid, { ...live.get(pid), time: time - live.get(pid).since });
  live.delete(pid);
  if (finished.size > FINISHED_KEPT) finished.delete(finished.keys().next().value);
}

const sum = (live, figure) => [...live.values()].reduce((total, each) => total + Number(each[figure]), 0);

function print(fields, rows) {
  const unknown = fields.find((field) => rows.length > 0 && !(field in rows[0]));
  if (unknown) {
    console.log(`Field "${unknown}" is not a valid field to query.`);
    process.exit(2);
  }
  if (!option('format').includes('noheader')) console.log(fields.join(', '));
  for (const row of rows) console.log(fields.map((field) => row[field]).join(', '));
}

for (const line of readFileSync(join(dir, 'journal'), 'utf8').split('\n')) if (line) replay(line.split(' '));
// The driver closes the context of a process that was killed.
for (const { index, live } of cards) {
  for (const pid of [...live.keys()].filter((each) => !existsSync(`/proc/${each}`))) {
    const event = ['close', index, pid, Date.now()];
    appendFileSync(join(dir, 'journal'), `${event.join(' ')}\n`);
    replay(event);
  }
}

if (existsSync(join(dir, 'hang'))) setTimeout(() => {}, 120_000);
else if (option('accounting-mode') === '1') {
  if (process.getuid() !== 0) process.exit(4);
  for (const index of option('id').split(','))
    if (settings[index].accounting === 'Disabled') settings[index].accounting = 'Enabled';
  writeFileSync(join(dir, 'cards.json'), JSON.stringify(settings));
} else if (option('query-gpu')) {
  const rows = cards.map(({ index, uuid, name, accounting, watts, live, isInContainer }) => ({
    index,
    uuid,
    name,
    'accounting.mode': accounting,
    'power.draw': watts.toFixed(2),
    // The tests' own pid namespace stands for a node, so only a pod's cards tell their load.
    ...(isInContainer && { 'utilization.gpu': sum(live, 'utilization'), 'memory.used': sum(live, 'memory') }),
    'memory.total': 40960,
    'clocks.max.sm': 1410,
  }));
  print(option('query-gpu').split(','), rows);
} else if (option('query-accounted-apps')) {
  // Entries are looked up by pid, and the finished ones first.
  const rows = cards
    .filter(({ isInContainer }) => !isInContainer)
    .flatMap(({ uuid, live, finished }) =>
      [...finished.keys(), ...live.keys()].map((pid) => {
        const { utilization, memory, time = 0 } = finished.get(pid) ?? live.get(pid);
        return { gpu_uuid: uuid, pid, gpu_utilization: utilization, max_memory_usage: memory, time };
      }),
    );
  print(option('query-accounted-apps').split(','), rows);
} else process.exit(2);
