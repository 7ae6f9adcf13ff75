// A container made of namespaces alone: its own mounts, processes and host name, the pod's ids, and no way to more.
// Every image is this machine's programs. /tmp and the network are shared, and nothing limits CPU or memory.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';

const FROM_HOST = ['/tmp', '/usr', '/etc', '/opt', '/bin', '/sbin', '/lib', '/lib64', '/dev'];
const PATH = '/usr/local/bin:/usr/bin:/bin';

/** As the kubelet does in a command and in variables. */
const expand = (text, env) =>
  text.replace(/\$\$|\$\((\w+)\)/g, (all, name) => (name === undefined ? '$' : (env[name] ?? all)));

function makeRoot(root, container, volumes, image) {
  mkdirSync(root, { mode: 0o755 });
  const lines = [];
  const bind = (source, target, options = 'bind') =>
    lines.push(`${source} ${root}${target} none ${options},X-mount.mkdir`);
  for (const folder of FROM_HOST.filter(existsSync)) {
    if (lstatSync(folder).isSymbolicLink()) symlinkSync(readlinkSync(folder), root + folder);
    else bind(folder, folder, folder === '/tmp' ? 'bind' : 'rbind');
  }
  lines.push(`proc ${root}/proc proc X-mount.mkdir`);
  for (const file of image.lacks ?? []) lines.push(`/dev/null ${root}${file} none bind`);
  for (const { name, mountPath, subPath = '', readOnly } of container.volumeMounts)
    bind(join(volumes[name], subPath), mountPath, readOnly ? 'bind,ro' : 'bind');
  writeFileSync(`${root}.fstab`, `${lines.join('\n')}\n`);
}

/** @param image `{ lacks, env }`: files that it does not have, and its variables. */
export function startContainer(folder, { metadata, spec }, container, volumes, image) {
  const root = join(folder, `root-${container.name}`);
  makeRoot(root, container, volumes, image);
  const env = { PATH, HOME: '/', ...image.env };
  for (const { name, value = '' } of container.env ?? []) env[name] = expand(value, env);
  const { runAsUser, runAsGroup, supplementalGroups = [] } = spec.securityContext;
  const argv = [
    ...['--mount', '--pid', '--uts', '--fork', '--kill-child'],
    ...[
      'sh',
      '-c',
      'mount --all --no-mtab --fstab "$0.fstab" && hostname "$1" && shift && exec chroot "$0" "$@"',
    ],
    ...[root, metadata.name, 'setpriv', '--pdeathsig=keep', `--reuid=${runAsUser}`, `--regid=${runAsGroup}`],
    `--groups=${[runAsGroup, ...supplementalGroups].join()}`,
    ...(container.securityContext.allowPrivilegeEscalation === false ? ['--no-new-privs'] : []),
    ...['env', '-i', ...Object.entries(env).map((pair) => pair.join('='))],
    ...container.command.map((word) => expand(word, env)),
  ];
  const child = spawn('unshare', argv, {
    env: { PATH: `${PATH}:/usr/sbin:/sbin` },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let log = '';
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (chunk) => (log = (log + chunk).slice(-2048)));

  return {
    ended: once(child, 'close').then(([code]) => ({ exitCode: code ?? 137, log })),
    /** To its first process alone, which loses a signal that it does not catch yet. */
    signal(name) {
      if (child.exitCode !== null || child.signalCode !== null) return;
      try {
        const first = parseInt(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8'));
        process.kill(first || child.pid, name);
      } catch (error) {
        if (!['ENOENT', 'ESRCH'].includes(error.code)) throw error;
      }
    },
  };
}
