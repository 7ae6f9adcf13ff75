import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseImage, parseImagePattern } from '../../blah/containers/image.js';
import { capabilitiesOf } from '../../blah/kubernetes/capabilities.js';
import { containersSchema } from '../../ce-server/config/containers.js';
import { containerFeature } from '../../ce-server/features/containers.js';
import { previewScript } from '../../ce-server/preview.js';
import { parseJdl } from '../../jdl/index.js';
import { check, lines, soundSite } from '../cli/doctor-site.js';
import { root } from '../support/needs.js';
import { scratch } from '../support/scratch.js';

const DIGEST = `sha256:${'a'.repeat(64)}`;
const NATIVE = { containers: 'native' };

function provide(attributes, section, { vo, features } = {}) {
  const { spec } = parseJdl(`Executable = "/bin/true"; ${attributes}`);
  return containerFeature(containersSchema.parse(section), { features }).provide({ spec, vo }).container;
}
const image = (name) => `ContainerImage = ${JSON.stringify(name)};`;

describe('the name of an image', () => {
  it.each([
    ['ubuntu', 'docker://docker.io/library/ubuntu:latest'],
    ['DOCKER://Index.Docker.io/ubuntu:24.04', 'docker://docker.io/library/ubuntu:24.04'],
    ['rocker/ml:4.4', 'docker://docker.io/rocker/ml:4.4'],
    ['localhost:5000/a', 'docker://localhost:5000/a:latest'],
    [`quay.io/a/b:1@${DIGEST}`, `docker://quay.io/a/b@${DIGEST}`],
    ['oras://ghcr.io/a/b:1', 'oras://ghcr.io/a/b:1'],
    ['/cvmfs//a/./b/', '/cvmfs/a/b'],
    ['mine.sif', './mine.sif'],
  ])('%s means %s', (text, name) => expect(parseImage(text).name).toBe(name));

  it.each([
    ['Ubuntu', /only small letters/],
    ['--privileged', /only small letters/],
    ['a b; id', /only small letters/],
    ['ubuntu:', /has a tag/],
    ['ubuntu@sha256:abc', /has a digest/],
    ['docker-daemon://a', /only docker:\/\/ and oras:\/\//],
    ['/images/../etc/a.sif', /must not have ".."/],
    ['/a\nb.sif', /must name a file/],
  ])('%j is refused', (text, message) => expect(() => parseImage(text)).toThrow(message));

  it.each([
    ['docker.io/library/*', ['ubuntu', `debian@${DIGEST}`], ['rocker/ml', 'oras://docker.io/library/a']],
    ['ubuntu', ['ubuntu:24.04', 'docker.io/library/ubuntu'], ['ubuntu2', 'quay.io/library/ubuntu']],
    ['ubuntu:24.*', ['ubuntu:24.04'], ['ubuntu', 'ubuntu:22.04', `ubuntu:24.04@${DIGEST}`]],
    ['*.example.org/*', ['a.example.org/b/c'], ['other.org/a.example.org/b', 'a.example.org.other.org/b']],
    ['/cvmfs/*', ['/cvmfs/a/b.sif'], ['/cvmfs2/a', './cvmfs/a', 'cvmfs/a']],
    ['./*.sif', ['mine.sif'], ['/home/mine.sif', 'mine.tar']],
  ])('fits the pattern %s, or does not', (pattern, good, bad) => {
    const allows = parseImagePattern(pattern);
    expect([...good, ...bad].filter((name) => allows(parseImage(name)))).toEqual(good);
  });
});

describe('a site', () => {
  const mounts = [
    { name: 'project', source: '/data/enmr', target: '/project', writable: true, vos: ['enmr.eu'] },
    { name: 'project', source: '/data/atlas', target: '/project', vos: ['atlas'] },
    { name: 'cvmfs', source: '/cvmfs', always: true },
    { name: 'old', source: '/data/old', target: '/cvmfs' },
  ];
  const PROJECT = `${image('debian')} ContainerMounts = {"project"};`;

  it('gives each VO its own mount of one name, and everybody those that are always there', () => {
    const cvmfs = { source: '/cvmfs', target: '/cvmfs', isWritable: false };
    const of = (vo, attributes = PROJECT) => provide(attributes, { mounts }, { vo }).mounts;
    expect(of('enmr.eu')).toEqual([{ source: '/data/enmr', target: '/project', isWritable: true }, cvmfs]);
    expect(of('atlas')).toEqual([{ source: '/data/atlas', target: '/project', isWritable: false }, cvmfs]);
    expect(of('atlas', image('debian'))).toEqual([cvmfs]);
    expect(() => of('cms')).toThrow(
      'ContainerMounts "project" is not offered to the VO cms; there is cvmfs, old',
    );
    expect(() => of(undefined)).toThrow('is not offered to users with no VO');
  });

  it('uses its default image only where one is needed, and always allows it', () => {
    const section = { images: [], defaultImage: 'debian:12', mounts };
    const debian = { image: 'docker://docker.io/library/debian:12' };
    expect(provide('', section)).toBeUndefined();
    expect(provide('', { ...section, required: true })).toMatchObject(debian);
    expect(provide('ContainerMounts = {"cvmfs"};', section)).toMatchObject(debian);
    expect(provide(image('debian:12'), section)).toMatchObject(debian);
  });

  it('whose back end runs images itself starts no runtime, and takes only images of a registry', () => {
    expect(provide(image('debian'), {}, { features: NATIVE })).toEqual({
      image: 'docker.io/library/debian:latest',
      mounts: [],
    });
    expect(() => provide(image('a.sif'), {}, { features: NATIVE })).toThrow(
      /^ContainerImage "a.sif" is a SIF file .* which this back end does not run/,
    );
  });

  it('on Kubernetes refuses a mount that lies in no claim', () => {
    const { features } = capabilitiesOf({ volumeClaims: { '/cvmfs': 'cvmfs' } });
    expect(provide(image('debian'), { mounts }, { features }).mounts).toHaveLength(1);
    expect(() => provide(PROJECT, { mounts }, { features, vo: 'atlas' })).toThrow(
      "ContainerMounts cannot give /project: the site's lrms.volumeClaims has no claim for /data/atlas",
    );
  });

  it.each(['"images/a.sif"', '"*.sif"', '"https://example.org/a.sif"'])(
    'takes the image a.sif from %s',
    (input) => {
      expect(provide(`${image('a.sif')} InputSandbox = ${input};`, {}).image).toBe('./a.sif');
    },
  );

  it.each([
    [image('a.sif'), {}, /^ContainerImage "a.sif" is no file of InputSandbox/],
    [`${image('d/a.sif')} InputSandbox = "d/a.sif";`, {}, /name it here without its folder$/],
    [image('debian'), undefined, /^ContainerImage is not enabled/],
    ['ContainerMounts = {"a"};', undefined, /^ContainerMounts is not enabled/],
    ['ContainerMounts = {"cvmfs"};', { mounts }, /^ContainerImage is missing, and ContainerMounts needs/],
    ['', { required: true, images: ['debian'] }, /every job in a container; it takes debian$/],
    [image('ubuntu'), { images: ['debian', '/cvmfs/*'] }, /not allowed .* takes debian, \/cvmfs\/\*$/],
    [image('Debian'), {}, /^ContainerImage "Debian" is no name of an image/],
    [image('a.sif'), { runtime: 'udocker' }, /which udocker does not run/],
    [image('oras://a.org/b'), { runtime: 'podman' }, /which Podman does not run/],
    [image('a.tar'), { runtime: 'docker' }, /which Docker does not run/],
    [`${image('debian')} JobType = "MPI";`, { runtime: 'podman' }, /^JobType MPI .* of Podman/],
    [`${image('debian')} ContainerMounts = {"old"};`, { mounts }, /cannot have both cvmfs and old/],
  ])('refuses %s (%#)', (attributes, section, message) => {
    expect(() => provide(attributes, section)).toThrow(message);
  });

  it.each([
    [{ images: ['Debian'] }, /only small letters/],
    [{ mounts: [{ name: 'a', source: '/a:b' }] }, /absolute path/],
    [{ runtime: 'docker', cacheDir: '/cache' }, /daemon keeps the images/],
    [{ runtime: 'docker', defaultImage: '/a.sif' }, /defaultImage is a SIF file/],
    [{ environment: ['A'] }, /NAME=VALUE/],
  ])('cannot have the configuration %j', (section, message) => {
    expect(() => provide('', section)).toThrow(message);
  });
});

it.each([
  ['container', 'docker.io/library/busybox:1.37'],
  ['disvis-container', 'registry.example.org/wenmr/disvis:latest'],
  ['powerfit-container', 'registry.example.org/wenmr/powerfit:latest'],
])('previews examples/%s.jdl', async (name, named) => {
  const parsed = parseJdl(readFileSync(join(root, `examples/${name}.jdl`), 'utf8'));
  const script = await previewScript(parsed, undefined, 'slurm', () => {});
  expect(parsed.warnings).toEqual([]);
  expect(script).toMatch(new RegExp(`^crema_image='?docker://${named}`, 'm'));
  expect(script).toMatch(/^#SBATCH --gres=gpu:1$/m);
});

const absent = [{ name: 'a', source: '/no/such/folder' }];
it.each([
  ['nothing with no section', undefined, []],
  [
    'a sound site',
    { command: '/bin/sh', images: ['debian'], cacheDir: '/tmp' },
    [/^ok: Apptainer runs images that fit 1 pattern, with 0 mounts/],
  ],
  [
    'what the node lacks',
    { command: 'no-such-runtime', mounts: absent, cacheDir: scratch() },
    [/^ok/, /^failure: .* lacks no-such-runtime.* \/no\/such\/folder/, /^warning: .* mode 1777/],
  ],
  [
    'udocker with no tools and no cache',
    { runtime: 'udocker', command: '/bin/sh' },
    [/^ok: udocker runs any image/, /^warning: .* its tools/, /^warning: every job pulls/],
  ],
  [
    'the price of Docker, and of requiring an image',
    { runtime: 'docker', command: '/bin/sh', required: true },
    [/^ok/, /^warning: every job that names no image is refused/, /^warning: .* can become root/],
  ],
  ['a default that cannot run', { runtime: 'podman', defaultImage: '/a.sif' }, [/^failure: .*defaultImage/]],
])('has doctor report %s', async (_, containers, expected) => {
  expect(await check('containers', await soundSite({ config: { containers } }))).toEqual(lines(...expected));
});

it('has doctor name a mount that no pod can be given', async () => {
  const config = { lrms: { type: 'kubernetes' }, containers: { mounts: absent } };
  expect(await check('containers', await soundSite({ config }))).toEqual(
    lines(/^ok: kubernetes/, /^failure: .*no claim for \/no\/such\/folder/),
  );
});
