// The lab suites check that Kubernetes takes these objects as they are meant.
import { describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { capabilitiesOf } from '../../blah/kubernetes/capabilities.js';
import { additionsOf } from '../../blah/kubernetes/directives.js';
import { secretOf } from '../../blah/kubernetes/manifest.js';
import { mountsOf } from '../../blah/kubernetes/mounts.js';
import { KUBERNETES_OPTIONS } from '../../blah/kubernetes/options.js';
import { podOf } from '../../blah/kubernetes/pod.js';
import { parseJdl } from '../../jdl/index.js';
import { crema } from '../support/cli.js';
import { attributeTable, expectTables, keyTable } from '../support/manual.js';

const preview = (attributes) =>
  crema(['jdl', 'script', '-', '--lrms', 'kubernetes'], { input: `Executable = "/bin/true"; ${attributes}` });
const options = KUBERNETES_OPTIONS.parse({ queueLabels: { gpu: { pool: 'gpu' } } });
const launch = {
  ...{ tag: 'crema_t', queue: 'gpu', resources: { cpus: 1 }, inputs: [], staging: { secret: 's' } },
  job: parseJdl('Executable = "/bin/true";').spec,
};
const specOf = (more) =>
  podOf({ ...launch, ...more }, { name: 'u', uid: 501, gid: 502, groups: [7] }, options).spec;

describe('crema jdl script', () => {
  it('prints a Job and its Secret, with no configuration and no cluster', async () => {
    const { stdout } = await preview(
      'GPUNumber = 2; GPUModel = "Tesla K20m"; CPUNumber = 4; MaxMemory = 512;',
    );
    const [job, secret] = parseAllDocuments(stdout).map((document) => document.toJS());
    const amounts = { cpu: '4', memory: '512Mi', 'nvidia.com/gpu': '2' };
    expect(job.spec.template.spec).toMatchObject({
      nodeSelector: { 'nvidia.com/gpu.product': 'k20m' },
      containers: [{ resources: { limits: amounts, requests: amounts } }],
    });
    expect(secret.stringData['wrapper.sh']).toMatch(/^crema_secret='SECRET'$/m);
    expect(JSON.stringify(job)).not.toContain('SECRET');
  });

  it.each([
    ['CPUNumber = 4; HostNumber = 2;', /HostNumber 2 .*one node only/],
    ['MICNumber = 1;', /MICNumber 1 .*lrms.micResource/],
  ])('refuses %s', async (attributes, message) =>
    expect(await preview(attributes)).toMatchObject({ code: 1, stderr: expect.stringMatching(message) }),
  );
});

it('asks for a MIG profile by its own resource, and for a whole card by label', () => {
  const asked = (batchName) => {
    const { nodeSelector, containers } = specOf({
      resources: { cpus: 1, gpu: { count: 1, model: { batchName } } },
    });
    return [nodeSelector['nvidia.com/gpu.product'], Object.keys(containers[0].resources.limits)];
  };
  expect(asked('mig-1g.5gb')).toEqual([undefined, ['cpu', 'nvidia.com/mig-1g.5gb']]);
  expect(asked('A100-MIG-1g.5gb')).toEqual(['A100-MIG-1g.5gb', ['cpu', 'nvidia.com/gpu']]);
});

it("adds up a site's directives, and lets the job's own request win", () => {
  const directives = [
    'nodeSelector: {pool: any, rack: "7"}',
    'tolerations: [{key: a}]',
    'tolerations: [{key: b}]',
  ];
  const { nodeSelector, tolerations } = specOf({ site: { directives, commands: [] } });
  expect(nodeSelector).toEqual({ pool: 'gpu', rack: '7', 'kubernetes.io/os': 'linux' });
  expect(tolerations.map(({ key }) => key)).toEqual(['nvidia.com/gpu', 'a', 'b']);
});

it.each([
  ['hostNetwork: true', /must set one of priorityClassName, /],
  ['nodeSelector: {rack: 7}', /must give a mapping of names to text/],
  ['tolerations: [{key: a}', /must give a list/],
])('refuses the directive %s', (line, message) =>
  expect(() => additionsOf([line], 'invalid-config')).toThrow(message),
);

it('finds a mount in the nearest claim above it, and refuses one that is in none', () => {
  const volumeClaims = { '/data': 'all', '/data/pdb/': 'pdb' };
  const of = (...sources) =>
    mountsOf(
      sources.map((source) => ({ source, target: '/in', isWritable: false })),
      { volumeClaims },
    );
  const { volumes, volumeMounts } = of('/data/pdb', '/data/pdb2', '/data/a/b');
  expect(volumes.map(({ persistentVolumeClaim }) => persistentVolumeClaim.claimName)).toEqual(['pdb', 'all']);
  expect(volumeMounts.map(({ name, subPath }) => [name, subPath])).toEqual([
    [volumes[0].name, undefined],
    [volumes[1].name, 'pdb2'],
    [volumes[1].name, 'a/b'],
  ]);
  expect(() => of('/database')).toThrow(/lrms.volumeClaims has no claim for \/database/);
});

it('refuses a script that a Secret cannot hold', () => {
  const inputs = (length) => Array.from({ length }, (_, i) => String(i).padEnd(200, 'x'));
  expect(secretOf({ ...launch, inputs: inputs(4000) }, options).kind).toBe('Secret');
  expect(() => secretOf({ ...launch, inputs: inputs(5000) }, options)).toThrow(/a Secret holds 1 MiB/);
});

it('has its keys and capabilities in the manual', () =>
  expectTables('docs/batch-systems/kubernetes.md', {
    KUBERNETES_OPTIONS: keyTable(KUBERNETES_OPTIONS, 'lrms.'),
    capabilitiesOf: attributeTable({ Kubernetes: capabilitiesOf({ micResource: 'lrms.micResource' }) }),
  }));
