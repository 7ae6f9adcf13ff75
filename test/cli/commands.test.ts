import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadConfig } from '../../ce-server/config/load.js';
import { crema } from '../support/cli.js';
import { describeWith, samples } from '../support/needs.js';
import { scratch } from '../support/scratch.js';

describe('crema', () => {
  it.each([
    [['nosuch']],
    [['status']],
    [['status', 'nonsense']],
    [['jdl', 'script', 'x', '--lrms', 'other']],
    [['usage', 'export', '-c', 'x', '--from', '2026-02-30']],
  ])('exits with 2 for the wrong usage %j', async (args) =>
    expect(await crema(args)).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/^error: .*--help/s),
    }),
  );

  it('has help with examples', async () => {
    for (const args of [[], ['submit'], ['jdl', 'check']]) {
      expect(await crema([...args, '--help'])).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/Examples:\n {2}.*crema /),
      });
    }
  });
});

describe('crema jdl', () => {
  it('checks a job without its files, giving the arguments as written and running none of them', async () => {
    const marker = join(scratch(), 'ran');
    const input = `Executable = "a.sh"; InputSandbox = {"a.sh"}; Arguments = "$(touch ${marker}) 'b c'"; GPUNumbr = 2; MICNumber = 1;`;
    const { code, stdout, stderr } = await crema(['jdl', 'check', '-', '--json'], { input });
    expect(JSON.parse(stdout)).toMatchObject({
      executable: 'a.sh',
      arguments: `$(touch ${marker}) 'b c'`,
      inputSandbox: ['a.sh'],
      gpuNumber: 0,
      micNumber: 1,
    });
    expect([code, stderr, existsSync(marker)]).toEqual([
      0,
      expect.stringMatching(/^warning: .*GPUNumber\?/),
      false,
    ]);
  });

  it('refuses a wrong or endless file with its place and cause', async () => {
    expect(await crema(['jdl', 'check', '-'], { input: 'Executable = "/x"\nGPUNumber = 1' })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^-:\d+:\d+: .*;/),
    });
    expect(await crema(['jdl', 'check', '/dev/zero'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('1 MiB'),
    });
  });

  it('prints a script with every directive before any command, taking any model as offered', async () => {
    const input =
      'Executable = "/x"; GPUNumber = 2; GPUModel = "Tesla K20m"; MICNumber = 1; CPUNumber = 8; HostNumber = 1;';
    const { stdout } = await crema(['jdl', 'script', '-', '--lrms', 'slurm', '--queue', 'gpu'], { input });
    const [head] = stdout.split('\n\n');
    expect(head.split('\n')).toEqual(
      expect.arrayContaining(
        ['--gres=gpu:k20m:2,mic:1', '--partition=gpu', '--ntasks=8', '--nodes=1'].map(
          (option) => `#SBATCH ${option}`,
        ),
      ),
    );
    expect(stdout.match(/^#SBATCH/gm)).toEqual(head.match(/^#SBATCH/gm));
  });
});

describe('crema init', () => {
  it('writes a configuration that loads, overwrites nothing, and leads serve to name what is missing', async () => {
    const dir = join(scratch(), 'site');
    const file = (await crema(['init', dir, '--lrms', 'local', '--no-trial'])).stdout.trim();
    expect(loadConfig(file).config.lrms.type).toBe('local');
    expect(await crema(['init', dir])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('exists already'),
    });
    expect((await crema(['info', '-c', file])).stdout).toContain('GLUE2ComputingShareMappingQueue: default');

    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('/etc/grid-security', 'nowhere'));
    expect(await crema(['serve', '-c', file])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/crema.yaml:10: trust.certificates cannot be used: .*\n$/),
    });
  });
});

describeWith({ samples: true }, 'crema usage parse', () => {
  it("reads the EGI prototype's sample", async () => {
    const file = join(samples, 'nvidia-smi/slides-accounted-apps.csv');
    const rows = JSON.parse((await crema(['usage', 'parse', file, '--json'])).stdout);
    expect(rows).toHaveLength(4);
    expect(rows[0]).toMatchObject({
      pid: 44984,
      gpu: '0324713033232',
      model: 'Tesla K20m',
      utilization: 96,
      timeMs: 43562,
    });
    expect((await crema(['usage', 'parse', file])).stdout).toContain(
      'Processes: 2. GPUs: 2. Process time: 174165 ms.',
    );
  });
});
