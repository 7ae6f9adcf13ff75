// A real CE for tests: the built server in a process of its own, with a throwaway PKI.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, expect, vi } from 'vitest';
import { stringify } from 'yaml';
import { exportStoredUsage } from '../../ce-server/usage/export.js';
import { Client } from '../../client/index.js';
import { readCredential, readTrustedCas } from '../../security/credential.js';
import { createThrowawayPki } from '../../security/throwaway.js';
import { CREMA, crema } from './cli.js';
import { isRoot } from './needs.js';
import { freePorts } from './ports.js';
import { scratch } from './scratch.js';

export const ACCOUNT = isRoot ? 'nobody' : userInfo().username;
export const LOCAL = { type: 'local', slots: 8, gpus: [{ model: 'Tesla K20m', count: 2 }] };
const MEMBER = '/testvo/Role=NULL/Capability=NULL';

let throwaway;
/** Alice and Bob are mapped, Ada is an unmapped administrator, and the site does not know Stan. */
async function throwawayPki() {
  const users = [{ name: 'Alice', fqans: [MEMBER] }, { name: 'Bob' }, { name: 'Ada' }, { name: 'Stan' }];
  const pki = await (throwaway ??= createThrowawayPki(join(scratch(), 'pki'), { users }));
  return { ...pki, users: Object.fromEntries(pki.users.map((user) => [user.name.toLowerCase(), user])) };
}

export const eventually = (check, timeout = 30_000) => vi.waitFor(check, { timeout, interval: 50 });

/** A JDL that runs `script` with sh, keeping its two streams. */
export function shellJob(script, more = '') {
  const words = `-c '${script.replaceAll("'", `'\\''`)}'`;
  const outputs = /OutputSandbox/i.test(more) ? '' : 'OutputSandbox = {"out", "err"};';
  return `Executable = "/bin/sh"; Arguments = ${JSON.stringify(words)}; StdOutput = "out"; StdError = "err"; ${outputs}\n${more}`;
}

export class TestCe {
  dir = scratch();
  configFile = join(this.dir, 'crema.yaml');
  stateDir = join(this.dir, 'state');
  log = '';
  #clients = new Map();

  /** `config` is laid over a working one, section by section. */
  async configure({ config = {}, env = {}, pki, mapfile } = {}) {
    this.pki = pki ?? (await throwawayPki());
    this.env = env;
    this.port ??= await freePorts(2);
    this.address = `localhost:${this.port}`;
    this.ldapUrl = `ldap://127.0.0.1:${this.port + 1}`;
    const { users } = this.pki;
    this.mapfile = join(this.dir, 'grid-mapfile');
    writeFileSync(this.mapfile, mapfile?.(users) ?? `"/testvo" ${ACCOUNT}\n"${users.bob.dn}" ${ACCOUNT}\n`);
    const base = {
      site: { name: 'TEST', hostname: 'localhost' },
      stateDir: 'state',
      https: { listen: `127.0.0.1:${this.port}`, cert: this.pki.hostCert, key: this.pki.hostKey },
      ldap: { listen: `127.0.0.1:${this.port + 1}`, refreshSeconds: 0.5 },
      trust: { certificates: this.pki.certificates, vomsdir: this.pki.vomsdir },
      users: { gridMapfile: 'grid-mapfile', admins: [users.ada.dn] },
      lrms: { pollSeconds: 0.3, ...(config.lrms?.type ? {} : LOCAL) },
      sandbox: { reserveMiB: 1 },
      accounting: { benchmark: { type: 'HEPscore23', value: 15.5 } },
    };
    const merged = Object.entries({ ...base, ...config }).map(([key, value]) => [
      key,
      typeof base[key] === 'object' ? { ...base[key], ...value } : value,
    ]);
    writeFileSync(this.configFile, stringify(Object.fromEntries(merged)));
    return this;
  }

  async start({ command = [process.execPath, CREMA], ...options } = {}) {
    const env = { PATH: process.env.PATH, ...this.env };
    this.server = spawn(command[0], [...command.slice(1), 'serve', '-c', this.configFile], {
      env,
      cwd: '/',
      ...options,
    });
    this.exited = once(this.server, 'exit');
    await new Promise((resolve, reject) => {
      this.server.stderr.on('data', (chunk) => {
        this.log += chunk;
        if (chunk.includes('"serving"')) resolve();
      });
      this.server.once('close', () => reject(new Error(`the server ended: ${this.log}`)));
    });
    return this;
  }

  /** Gives the server's exit code. */
  async stop(signal = 'SIGTERM') {
    this.server.kill(signal);
    return (await this.exited)[0];
  }

  /** Writes a configuration as `configure` does, or leaves the file as it is. Gives the line that SIGHUP logs last. */
  async reload(config) {
    if (config) await this.configure({ config, env: this.env, pki: this.pki });
    const outcomes = () => this.lines.filter(({ msg }) => /^reload(ed| refused)/.test(msg));
    const before = outcomes().length;
    this.server.kill('SIGHUP');
    await eventually(() => expect(outcomes().length).toBeGreaterThan(before));
    return outcomes().at(-1);
  }

  /** The log's whole lines. */
  get lines() {
    return (this.log.match(/^\{.*\n/gm) ?? []).map((line) => JSON.parse(line));
  }

  /** Runs `crema admin` as on the CE's host, with no credential. */
  admin(...args) {
    return crema(['admin', ...args, '-c', this.configFile]);
  }

  /** Each series' value, by its name and labels as they are served. */
  async metrics() {
    const { text } = await this.http('GET', '/metrics', { user: null });
    return Object.fromEntries(
      [...text.matchAll(/^(\w.*) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
    );
  }

  get isRunning() {
    return this.server?.exitCode === null && this.server.signalCode === null;
  }

  async cancelAll() {
    const ada = this.client('ada');
    for await (const { id } of ada.list({
      states: ['PENDING', 'IDLE', 'RUNNING', 'REALLY-RUNNING', 'HELD'],
    })) {
      await ada.cancel(id).catch(() => {});
    }
  }

  async dispose() {
    if (!this.isRunning) return;
    await this.cancelAll();
    expect(await this.stop()).toBe(0);
    expect(this.log).not.toMatch(/"level":50|cannot go from/);
  }

  client(user = 'alice') {
    const options = {
      proxyFile: this.pki.users[user].proxy,
      certDir: this.pki.certificates,
      retrySeconds: 0,
    };
    if (!this.#clients.has(user)) this.#clients.set(user, new Client(this.address, options));
    return this.#clients.get(user);
  }

  cli(args, { user = 'alice', env, ...options } = {}) {
    const grid = {
      X509_USER_PROXY: this.pki.users[user].proxy,
      X509_CERT_DIR: this.pki.certificates,
      CREMA_CE: this.address,
    };
    return crema(args, { env: { ...this.env, ...grid, ...env }, ...options });
  }

  /** Starts a request, on a connection of its own. `user` is a name, a proxy file's path, or null for nobody. */
  open(method, path, { user = 'alice', headers } = {}) {
    const credential = user && readCredential(this.pki.users[user]?.proxy ?? user);
    const tls = {
      ca: readTrustedCas(this.pki.certificates),
      cert: credential?.certPem,
      key: credential?.keyPem,
    };
    const fullPath = /^\/(arex|health|metrics|\/?ce-cream|CREAM|$|portal(\/|\/[\w-]+\.\w+)?$)/.test(path)
      ? path
      : `/api/v1${path}`;
    return request({
      host: 'localhost',
      port: this.port,
      method,
      path: fullPath,
      headers,
      agent: false,
      ...tls,
    });
  }

  async http(method, path, { json, body = json && JSON.stringify(json), headers, ...options } = {}) {
    const outgoing = this.open(method, path, {
      ...options,
      headers: { Connection: 'keep-alive', ...headers },
    });
    const [response] = await once(outgoing.on('error', () => {}).end(body), 'response');
    const text = (await buffer(response)).toString();
    outgoing.destroy();
    const isJson = text !== '' && response.headers['content-type']?.includes('json');
    return {
      status: response.statusCode,
      headers: response.headers,
      text,
      json: isJson ? JSON.parse(text) : undefined,
    };
  }

  /** Submits with the given input files, by name and content. */
  submit(jdl, { user, files = {}, ...options } = {}) {
    const folder = scratch();
    for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
    return this.client(user).submit(jdl, { folders: [folder], ...options });
  }

  /** Gives a job's final status, with its output files as text in `files`. */
  async finish({ id }, user) {
    const job = await this.client(user).wait(id);
    const folder = scratch();
    const listed = await this.client(user).output(id, folder);
    return {
      ...job,
      files: Object.fromEntries(listed.map(({ name }) => [name, readFileSync(join(folder, name), 'utf8')])),
    };
  }

  async run(jdl, options = {}) {
    return this.finish(await this.submit(jdl, options), options.user);
  }

  reaches({ id }, state, timeout) {
    return eventually(async () => {
      const job = await this.client('ada').status(id);
      expect(job.state, job.reason).toBe(state);
      return job;
    }, timeout);
  }

  async states({ id }) {
    return (await this.client('ada').history(id)).map(({ state }) => state);
  }

  /** Waits until a job's standard output holds this text. */
  prints(job, text) {
    return eventually(async () => expect(await this.stdout(job)).toContain(text));
  }

  async stdout({ id }) {
    return (await this.http('GET', `/jobs/${id}/logs`, { user: 'ada' })).text;
  }

  usageOf({ id }) {
    const records = JSON.parse([...exportStoredUsage(this.stateDir, 'json', {}, () => {})].join(''));
    return records.filter(({ jobId }) => jobId === id);
  }

  /** The job's one usage record, once it is sealed. */
  record(job, timeout) {
    return eventually(() => {
      expect(this.usageOf(job)).toHaveLength(1);
      return this.usageOf(job)[0];
    }, timeout);
  }

  folderOf({ id }) {
    const sandboxes = join(this.stateDir, 'sandboxes');
    const account = readdirSync(sandboxes).find((name) => readdirSync(join(sandboxes, name)).includes(id));
    return account && join(sandboxes, account, id);
  }
}

/** A CE that runs for the enclosing suite. `options` may be a function, which is called when the suite starts. */
export function useCe(options = {}) {
  const ce = new TestCe();
  beforeAll(
    async () => (
      await ce.configure(typeof options === 'function' ? await options() : options),
      void (await ce.start())
    ),
  );
  // A test that fails must not leave the next without a server, or without GPUs.
  afterEach(async ({ task }) => {
    if (task.result.state !== 'fail') return;
    process.stderr.write(`The end of the server's log:\n${ce.log.slice(-3000)}`);
    if (!ce.isRunning) await ce.start();
    await ce.cancelAll();
  });
  afterAll(() => ce.dispose());
  return ce;
}

/** A file that jobs wait for, so that a test decides when they go on. */
export function gate() {
  const file = join(sharedFolder(), 'open');
  return { wait: `until [ -e ${file} ]; do sleep 0.05; done`, open: () => writeFileSync(file, '') };
}

/** A folder that jobs of any account can write in. */
export function sharedFolder() {
  const folder = join(scratch(), 'shared');
  mkdirSync(folder);
  chmodSync(folder, 0o777);
  return folder;
}

/** A folder of programs, by name and sh text, to put first in the server's PATH. */
export function shims(scripts, path = process.env.PATH) {
  const folder = scratch();
  for (const [name, text] of Object.entries(scripts))
    writeFileSync(join(folder, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  return `${folder}:${path}`;
}
