// The files in sge-captures are from Grid Engine 8.1.9, on one host whose queues each count their own devices.
import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Catalogue } from '../../accelerators/catalogue.js';
import { outputOf } from '../../blah/replies.js';
import { SgeAdapter } from '../../blah/sge/adapter.js';
import { SGE_OPTIONS } from '../../blah/sge/options.js';
import { parseQueues } from '../../blah/sge/qconf.js';
import { parseListing, stateOf } from '../../blah/sge/qstat.js';
import { parseJdl } from '../../jdl/index.js';
import { scratch } from '../support/scratch.js';

const capture = (name) => readFileSync(new URL(`sge-captures/${name}`, import.meta.url), 'utf8');

/** The commands of a transcript, each with what it printed. */
const transcript = (name) =>
  [...capture(name).matchAll(/^\$ (.*)\n([^]*?)\[exit (\d+)\]/gm)].map(([, command, text, exitCode]) => ({
    command,
    exitCode: Number(exitCode),
    stdout: text.replace(/^stderr: .*\n/gm, ''),
    stderr: text.replace(/^(?!stderr: ).*\n/gm, '').replaceAll('stderr: ', ''),
  }));

// The job that holds two of the A100, where `qstat -f -r` puts it.
const FULL = capture('qstat-F-xml.xml').replace(
  /40\.000G<\/resource>/,
  (before) => before + /<job_list[^]*<\/job_list>/.exec(capture('qstat-xml-r.xml'))[0],
);

function adapterWith({ listing = FULL, submit } = {}) {
  const SGE_ROOT = scratch();
  const file = join(SGE_ROOT, 'default/common/accounting');
  mkdirSync(join(file, '..'), { recursive: true });
  const answers = {
    '-sc': transcript('qconf.txt')[1].stdout,
    '-sq': ['phi.q', 'k20.q', 'a100.q'].map((name) => `qname ${name}\nqtype BATCH\npe_list smp\n`).join(''),
    '-sp': 'allocation_rule    $pe_slots\n',
    '-help': 'SGE 8.1.9\n',
  };
  const runner = {
    env: { SGE_ROOT },
    output: async ({ argv }) => answers[argv[1]] ?? (argv.includes('-F') ? FULL : listing),
    runAs: async () => submit,
  };
  const problems = [];
  const context = { runner, catalogue: new Catalogue(), onProblem: (message) => problems.push(message) };
  return { adapter: new SgeAdapter(SGE_OPTIONS.parse({}), context), file, problems };
}

const ref = (tag, batchId, account = 'griduser') => ({ tag, batchId, account });

describe("Grid Engine's status", () => {
  it('gives each of our jobs its state, and leaves out those of another owner or name', async () => {
    const { adapter } = adapterWith({ listing: capture('qstat-xml.xml') });
    const sought = [
      ref('ce_0001', '2'),
      ref('exit99', '9'),
      ref('waiting'),
      ref('ce_0002', '11'),
      ref('odd', '15'),
    ];
    const jobs = await adapter.poll([...sought, ref('whole', '13', 'other'), ref('gone', '5')]);
    expect(jobs.map(({ batchId, state }) => `${batchId} ${state}`)).toEqual([
      '2 running',
      '9 running',
      '12 queued',
      '15 queued',
      '26 queued',
      '11 held',
    ]);
  });

  it('knows the states of sge_status(5)', () => {
    const states = {
      queued: 'qw Rq',
      held: 'hqw hRwq',
      running: 'r hr t Rr Rt S tS T tT RS RtT',
      suspended: 's ts Rs Rts hs',
      unknown: 'dr dt dRr ds dS dRT z X',
    };
    for (const [expected, letters] of Object.entries(states))
      for (const state of letters.split(' '))
        expect([state, stateOf({ state }).state]).toEqual([state, expected]);
  });

  it('takes no cut or foreign output for a list of jobs', () => {
    const whole = capture('qstat-xml.xml').trimEnd();
    const cuts = Array.from({ length: whole.length }, (_, length) => whole.slice(0, length));
    const others = [
      '<html>Bad Gateway</html>',
      whole + whole,
      whole.replace('<state>r</state>', ''),
      whole.replace('</slots>', '</slot>'),
    ];
    for (const output of [...cuts, ...others])
      expect(() => [...parseListing(output)]).toThrow(/unknown form/);
  });

  it('takes a master that is down for no answer', () => {
    const down = transcript('controller-down.txt').find(({ command }) => command === 'qstat -xml');
    expect(() => outputOf('qstat', down)).toThrow(/unable to send message/);
  });
});

describe("Grid Engine's inventory", () => {
  it('adds what jobs hold to what is free', async () => {
    const { nodes, queues, version } = await adapterWith().adapter.inventory();
    expect(version).toBe('8.1.9');
    expect(queues.map(({ name, jobs }) => `${name} ${jobs.running}`)).toEqual([
      'phi.q 0',
      'k20.q 0',
      'a100.q 1',
    ]);
    expect(nodes).toMatchObject([
      {
        name: 'localhost',
        usedCpus: 5,
        devices: [
          { model: { type: 'MIC' }, total: 2, used: 0 },
          { model: { name: 'Tesla K20m' }, total: 2, used: 0 },
          { model: { name: 'A100' }, total: 4, used: 2 },
        ],
      },
    ]);
  });

  it('reads parallel environments that differ by host, and passes over queues that take no batch jobs', () => {
    const queues =
      'qname a.q\nqtype BATCH INTERACTIVE\npe_list NONE,[@big=smp mpi], \\\n  [k20=mpi]\nqname i.q\nqtype INTERACTIVE\npe_list smp\n';
    expect([...parseQueues(queues)]).toEqual([['a.q', ['smp', 'mpi']]]);
  });
});

describe('qsub', () => {
  const { spec } = parseJdl('Executable = "/bin/true";');
  const launch = {
    tag: 't',
    folder: '/a',
    inputFolder: '/b',
    inputs: [],
    job: spec,
    resources: { nodes: 1, cpus: 1 },
  };
  const submit = (completed) => adapterWith({ submit: completed }).adapter.submit(launch, 'griduser');

  it.each(transcript('qsub-errors.txt').filter(({ exitCode }) => exitCode !== 0))(
    'refuses $command',
    (completed) => expect(submit(completed)).rejects.toMatchObject({ code: 'unsatisfiable' }),
  );

  it('may be tried again when the master is down', () =>
    expect(submit(transcript('controller-down.txt')[0])).rejects.toMatchObject({ code: 'unavailable' }));
});

describe("Grid Engine's accounting file", () => {
  const RECORDS = capture('accounting.txt');
  const EXIT3 = `${/^.*:exit3:.*/m.exec(RECORDS)[0]}\n`;
  /** That record with other fields, which are counted from 1. */
  const record = (changes) =>
    EXIT3.split(':')
      .map((field, i) => changes[i + 1] ?? field)
      .join(':');
  async function endOf(...records) {
    const { adapter, file } = adapterWith();
    writeFileSync(file, records.map(record).join(''));
    return (await adapter.history([ref('exit3', '5')]))[0];
  }

  it('tells how jobs ended, and what they used', async () => {
    const { adapter, file } = adapterWith();
    writeFileSync(file, RECORDS);
    const jobs = [
      ref('exit3', '5'),
      ref('sig9', '6'),
      ref('badout', '10'),
      ref('timeout', '4'),
      ref('ce_0001', '2'),
    ];
    const ends = await adapter.history([...jobs, ref('earlier', '5'), ref('sig9', '6', 'other')]);
    expect(ends.map(({ cause }) => cause)).toEqual([
      'exited',
      'signalled',
      'not-started',
      'wall-time',
      'signalled',
    ]);
    expect(ends[2].usage).toBeUndefined();
    // As `qacct -j 2` showed it.
    expect(ends[4]).toMatchObject({
      reason: 'signal 9',
      usage: {
        wallSeconds: 39,
        cpus: 4,
        nodes: ['localhost'],
        devices: [{ type: 'GPU', batchName: 'a100', count: 2 }],
        cpuSeconds: 0.022893,
        maxRssKiB: 4736,
      },
    });
    expect(await adapter.findByTag(ref('timeout'))).toEqual(['4']);
    expect(await adapter.findByTag(ref('timeout', undefined, 'other'))).toEqual([]);
  });

  it('tells a run that was taken from its node from a start that is tried again', async () => {
    const unstarted = { 10: 0, 11: 0 };
    expect(await endOf({ ...unstarted, 9: 0, 12: 25 }, {})).toMatchObject({
      cause: 'preempted',
      isEarly: true,
    });
    expect(await endOf({ ...unstarted, 12: 25 }, {})).toMatchObject({ cause: 'exited' });
    expect(await endOf({ ...unstarted, 9: 0, 12: 11 })).toBeUndefined();
  });

  it("adds up a parallel job's tasks, and tells its memory limit from its time limit", async () => {
    expect((await endOf({ 2: 'b', 37: 5, 42: '1.b' }, { 37: 2 })).usage).toMatchObject({
      cpuSeconds: 7,
      nodes: ['localhost', 'b'],
    });
    expect(await endOf({ 12: 37, 40: '-l h_rt=60,h_vmem=1G' })).toMatchObject({ cause: 'out-of-memory' });
  });

  it('is followed from before it exists, through half a line, a broken line and a rotation', async () => {
    const { adapter, file, problems } = adapterWith();
    const known = async () => (await adapter.history(['5', '6', '7'].map((id) => ref('exit3', id)))).length;
    expect(await known()).toBe(0);
    writeFileSync(file, EXIT3.slice(0, -3));
    expect(await known()).toBe(0);
    appendFileSync(file, `${EXIT3.slice(-3)}k20.q:local\n${record({ 6: 6 })}`);
    expect(await known()).toBe(2);
    renameSync(file, `${file}.0`);
    writeFileSync(file, record({ 6: 8 }).repeat(3) + record({ 6: 7 }));
    expect(await known()).toBe(3);
    expect(problems).toEqual([
      expect.stringContaining('does not exist'),
      expect.stringContaining('k20.q:local'),
    ]);
  });

  it('is read only from near its end', async () => {
    const { adapter, file, problems } = adapterWith();
    writeFileSync(file, record({ 6: 6 }) + `${'#'.repeat(999)}\n`.repeat(34_000) + EXIT3);
    expect(await adapter.history([ref('exit3', '5'), ref('exit3', '6')])).toMatchObject([{ batchId: '5' }]);
    expect(problems).toEqual([]);
  });
});
