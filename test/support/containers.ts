// An image of Debian's static BusyBox, a registry on loopback that serves it, and each runtime's settings for them.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll } from 'vitest';
import { root } from './needs.js';
import { scratch } from './scratch.js';

export const APPTAINER = '/opt/crema-lab/containers/bin/apptainer';
export const UDOCKER = '/opt/crema-lab/containers/bin/udocker';
export const imageNeeds = { root: true, commands: ['busybox', 'curl'] };

const digestOf = (bytes) => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;

/** It asks for all that a job must not get: root, every GPU, and a program of its own. */
const SETTINGS = {
  User: 'root',
  Env: ['PATH=/opt/bin:/bin', 'FROM_IMAGE=yes', 'CUDA_VISIBLE_DEVICES=0,1,2,3', 'NVIDIA_VISIBLE_DEVICES=all'],
  Entrypoint: ['/bin/false'],
  WorkingDir: '/opt',
};

/** Its /etc/edition holds `edition`. `archive` is a file such as `docker save` writes. */
export function buildImage(edition, { hasShell = true } = {}) {
  const dir = scratch();
  const tree = join(dir, 'tree');
  for (const folder of ['bin', 'dev', 'etc', 'opt/bin', 'proc', 'sys', 'tmp', 'usr', 'var/tmp'])
    mkdirSync(join(tree, folder), { recursive: true });
  chmodSync(join(tree, 'tmp'), 0o1777);
  copyFileSync('/bin/busybox', join(tree, 'bin/busybox'));
  for (const name of execFileSync('/bin/busybox', ['--list'], { encoding: 'utf8' }).trim().split('\n'))
    if (name !== 'busybox' && (hasShell || name !== 'sh')) symlinkSync('busybox', join(tree, 'bin', name));
  // So that a node's /usr can be mounted, for its MPI library.
  for (const name of ['lib', 'lib64']) symlinkSync(`usr/${name}`, join(tree, name));
  writeFileSync(join(tree, 'etc/edition'), `${edition}\n`);
  writeFileSync(join(tree, 'etc/passwd'), 'root:x:0:0::/root:/bin/sh\n');
  writeFileSync(join(tree, 'etc/group'), 'root:x:0:\n');
  writeFileSync(join(tree, 'opt/bin/words'), '#!/bin/sh\nprintf "[%s]" "$@"\n', { mode: 0o755 });

  const layer = execFileSync('tar', ['-C', tree, '-c', '.'], { maxBuffer: 1 << 26 });
  const config = JSON.stringify({
    architecture: { x64: 'amd64' }[process.arch] ?? process.arch,
    os: 'linux',
    config: SETTINGS,
    rootfs: { type: 'layers', diff_ids: [digestOf(layer)] },
  });
  const [layerId, configId] = [layer, config].map((bytes) => digestOf(bytes).slice(7));
  const saved = join(dir, 'saved');
  mkdirSync(join(saved, layerId), { recursive: true });
  const files = {
    [`${layerId}/layer.tar`]: layer,
    [`${layerId}/VERSION`]: '1.0',
    [`${layerId}/json`]: JSON.stringify({ id: layerId, config: SETTINGS }),
    [`${configId}.json`]: config,
    repositories: JSON.stringify({ lab: { 1: layerId } }),
    'manifest.json': JSON.stringify([
      { Config: `${configId}.json`, RepoTags: ['lab:1'], Layers: [`${layerId}/layer.tar`] },
    ]),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(saved, name), content);
  const archive = join(dir, 'image.tar');
  execFileSync('tar', ['-C', saved, '-cf', archive, ...Object.keys(files)]);
  return { tree, archive, config: Buffer.from(config), layer: gzipSync(layer, { level: 1 }) };
}

/** Serves what is `publish`ed as lab/tools, for the enclosing suite. It never answers for the tag `hung`. */
export function useRegistry() {
  const MANIFEST = 'application/vnd.docker.distribution.manifest.v2+json';
  const served = new Map([['/v2/', { type: 'application/json', body: '{}' }]]);
  const asked = [];
  const server = createServer(({ url }, response) => {
    asked.push(url);
    if (url.endsWith('/hung')) return;
    const missing = { errors: [{ code: 'MANIFEST_UNKNOWN', message: 'manifest unknown' }] };
    const { type = 'application/json', body = JSON.stringify(missing) } = served.get(url) ?? {};
    response.writeHead(served.has(url) ? 200 : 404, {
      'Content-Type': type,
      'Content-Length': Buffer.byteLength(body),
      'Docker-Content-Digest': digestOf(body),
      'Docker-Distribution-API-Version': 'registry/2.0',
    });
    response.end(body);
  });
  const blob = (mediaType, body) => {
    served.set(`/v2/lab/tools/blobs/${digestOf(body)}`, { type: 'application/octet-stream', body });
    return { mediaType, size: body.length, digest: digestOf(body) };
  };
  const registry = {
    asked,
    get host() {
      return `127.0.0.1:${server.address().port}`;
    },
    nameOf: (version) =>
      `docker://${registry.host}/lab/tools${version.startsWith('sha256:') ? '@' : ':'}${version}`,
    /** Gives the image's digest. */
    publish(tag, { config, layer }) {
      const body = JSON.stringify({
        schemaVersion: 2,
        mediaType: MANIFEST,
        config: blob('application/vnd.docker.container.image.v1+json', config),
        layers: [blob('application/vnd.docker.image.rootfs.diff.tar.gzip', layer)],
      });
      for (const name of [tag, digestOf(body)])
        served.set(`/v2/lab/tools/manifests/${name}`, { type: MANIFEST, body });
      return digestOf(body);
    },
  };
  beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
  afterAll(() => void server.close().closeAllConnections());
  return registry;
}

/** The `containers` section with which a runtime pulls from that registry, which has no TLS. */
export function runtimeSettings(runtime, { host }, state) {
  return {
    // Unpacked, an image needs no /dev/fuse, which is often root's alone.
    apptainer: () => ({ command: APPTAINER, pullOptions: ['--no-https'], runOptions: ['--unsquash'] }),
    udocker: () => ({
      command: UDOCKER,
      pullOptions: [`--registry=http://${host}`],
      environment: ['UDOCKER_USE_PROOT_EXECUTABLE=/usr/bin/proot'],
    }),
    podman() {
      // crun does not run where cgroups of both versions are mounted.
      const file = join(scratch(), 'containers.conf');
      writeFileSync(file, '[engine]\nruntime = "runc"\n');
      return { pullOptions: ['--tls-verify=false'], environment: [`CONTAINERS_CONF=${file}`] };
    },
    docker() {
      const command = join(scratch(), 'docker');
      copyFileSync(join(root, 'test/labs/stand-in/docker'), command);
      return { command, environment: [`STAND_IN_STATE=${state}`] };
    },
  }[runtime]();
}

/** The ids of the processes that have `text` in their command line or environment. */
export function processesWith(text) {
  const pids = execFileSync('ls', ['/proc'], { encoding: 'utf8' }).match(/^\d+$/gm);
  return pids.filter((pid) => {
    try {
      return ['cmdline', 'environ'].some((file) =>
        readFileSync(`/proc/${pid}/${file}`, 'latin1').includes(text),
      );
    } catch {
      return false;
    }
  });
}
