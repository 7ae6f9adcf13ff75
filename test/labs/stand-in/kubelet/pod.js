// One pod's life on its node, with the statuses that a kubelet reports.
import { chmodSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startContainer } from './container.js';

const now = () => new Date().toISOString().replace(/\.\d+/, '');

export class Pod {
  #volumes = {};
  #running;
  #timers = [];
  /** What the status says of why it was stopped. */
  #stop;
  #isOver = false;

  constructor(api, object, dir, images) {
    Object.assign(this, { api, object, images, folder: join(dir, object.metadata.uid) });
    this.namespace = `/api/v1/namespaces/${object.metadata.namespace}`;
    this.path = `${this.namespace}/pods/${object.metadata.name}`;
    // Only root can reach a pod's volumes from outside it.
    mkdirSync(this.folder, { mode: 0o700 });
  }

  update(object) {
    this.object = object;
    if (!this.#isOver) this.#project();
    if (!object.metadata.deletionTimestamp) return;
    if (this.#isOver) void this.#release();
    else this.stop(object.metadata.deletionGracePeriodSeconds);
  }

  stop(graceSeconds, why = {}) {
    if (this.#stop || this.#isOver) return;
    this.#stop = why;
    this.#running?.signal('SIGTERM');
    this.#timers.push(setTimeout(() => this.kill(), graceSeconds * 1000));
  }

  kill() {
    this.#running?.signal('SIGKILL');
  }

  async run() {
    const {
      activeDeadlineSeconds,
      terminationGracePeriodSeconds,
      initContainers = [],
      containers,
    } = this.object.spec;
    const message = 'Pod was active on the node longer than the specified deadline';
    const expire = () => this.stop(terminationGracePeriodSeconds, { reason: 'DeadlineExceeded', message });
    if (activeDeadlineSeconds)
      this.#timers.push(setTimeout(expire, Math.min(activeDeadlineSeconds * 1000, 2 ** 31 - 1)));

    const status = { phase: 'Pending', startTime: now(), podIP: '127.0.0.1', podIPs: [{ ip: '127.0.0.1' }] };
    const statusOf = ({ name, image }) => ({ name, image, imageID: '', ready: false, restartCount: 0 });
    const waiting = (container) => ({
      ...statusOf(container),
      state: { waiting: { reason: 'PodInitializing' } },
    });
    Object.assign(status, {
      initContainerStatuses: initContainers.map(waiting),
      containerStatuses: containers.map(waiting),
    });
    const statuses = [...status.initContainerStatuses, ...status.containerStatuses];

    await this.#mount();
    let exitCode = 0;
    for (const [index, container] of [...initContainers, ...containers].entries())
      if (exitCode === 0) exitCode = await this.#runContainer(container, status, statuses[index]);

    const phase = exitCode === 0 && !this.#stop?.reason ? 'Succeeded' : 'Failed';
    this.#timers.forEach(clearTimeout);
    await this.#report({ ...status, ...this.#stop, phase }, 'False');
    this.#isOver = true;
    rmSync(this.folder, { recursive: true, force: true });
    if (this.object.metadata.deletionTimestamp) await this.#release();
  }

  async #runContainer(container, status, own) {
    // By the end of its name, which may come with its registry's.
    const [, image] = Object.entries(this.images).find(([name]) => container.image.endsWith(name)) ?? [];
    if (!image || image.pullError) {
      const message = image?.pullError ?? `failed to resolve reference "${container.image}": not found`;
      own.state = { waiting: { reason: 'ErrImagePull', message } };
      await this.#report(status, 'False');
      while (!this.#stop) await sleep(100);
    }
    if (this.#stop) {
      own.state = { terminated: { exitCode: 137, reason: 'ContainerStatusUnknown' } };
      return 137;
    }
    const startedAt = now();
    this.#running = startContainer(this.folder, this.object, container, this.#volumes, image);
    if (status.containerStatuses.includes(own)) {
      Object.assign(own, { ready: true, state: { running: { startedAt } } });
      await this.#report({ ...status, phase: 'Running' }, 'True');
    }
    const { exitCode, log } = await this.#running.ended;
    const tellsLog = exitCode !== 0 && container.terminationMessagePolicy === 'FallbackToLogsOnError';
    const reason = exitCode === 0 ? 'Completed' : 'Error';
    const terminated = {
      exitCode,
      reason,
      startedAt,
      finishedAt: now(),
      message: tellsLog ? log : undefined,
    };
    Object.assign(own, { ready: false, state: { terminated } });
    return exitCode;
  }

  async #mount() {
    for (const { name, secret, emptyDir, persistentVolumeClaim: claim } of this.object.spec.volumes) {
      if (claim) {
        const { spec } = await this.api.ask(
          'GET',
          `${this.namespace}/persistentvolumeclaims/${claim.claimName}`,
        );
        const volume = await this.api.ask('GET', `/api/v1/persistentvolumes/${spec.volumeName}`);
        this.#volumes[name] = volume.spec.hostPath.path;
        continue;
      }
      const folder = (this.#volumes[name] = join(this.folder, name));
      mkdirSync(folder);
      chmodSync(folder, emptyDir ? 0o777 : 0o755);
      for (let found; secret && !found && !this.#stop;) {
        found = await this.api.ask('GET', `${this.namespace}/secrets/${secret.secretName}`);
        for (const [key, value] of Object.entries(found?.data ?? {}))
          writeFileSync(join(folder, key), Buffer.from(value, 'base64'), { mode: secret.defaultMode });
        if (!found) await sleep(500);
      }
    }
    this.#project();
  }

  /** The downward API, for single annotations. */
  #project() {
    const { metadata, spec } = this.object;
    for (const { name, downwardAPI } of spec.volumes.filter(({ name }) => name in this.#volumes)) {
      for (const { path, fieldRef } of downwardAPI?.items ?? []) {
        const [, key] = /^metadata\.annotations\['(.*)'\]$/.exec(fieldRef.fieldPath);
        const file = join(this.#volumes[name], path);
        writeFileSync(`${file}.new`, metadata.annotations?.[key] ?? '', { mode: downwardAPI.defaultMode });
        renameSync(`${file}.new`, file);
      }
    }
  }

  #report(status, isReady) {
    const conditions = [{ type: 'Ready', status: isReady, lastTransitionTime: now() }];
    return this.api.ask('PATCH', `${this.path}/status`, { status: { ...status, conditions } });
  }

  #release() {
    return this.api.ask('DELETE', this.path, { gracePeriodSeconds: 0 });
  }
}
