// No request is made here: the credentials are only loaded.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { loadCredentials } from '../../blah/kubernetes/credentials.js';
import { scratch } from '../support/scratch.js';

const textOf = (server) => `current-context: a
contexts: [{ name: a, context: { cluster: a, user: a } }]
clusters: [{ name: a, cluster: { server: "${server}" } }]
users: [{ name: a, user: { token: hush } }]
`;
function fileWith(text, folder = scratch()) {
  writeFileSync(join(folder, 'config'), text);
  return join(folder, 'config');
}
function serverOf(file) {
  const config = new KubeConfig();
  loadCredentials(config, file);
  return config.getCurrentCluster().server;
}

beforeEach(() => ['KUBECONFIG', 'KUBERNETES_SERVICE_HOST'].forEach((name) => vi.stubEnv(name, undefined)));
afterEach(() => vi.unstubAllEnvs());

it('takes neither ~/.kube/config nor a default address', () => {
  const home = scratch();
  mkdirSync(join(home, '.kube'));
  fileWith(textOf('https://admin.invalid'), join(home, '.kube'));
  vi.stubEnv('HOME', home);
  expect(() => serverOf()).toThrow(/no credentials for Kubernetes; set lrms.kubeconfig/);
});

it("takes the configuration's file before KUBECONFIG, also with a BOM and CRLF", () => {
  vi.stubEnv('KUBECONFIG', fileWith(textOf('https://second.invalid')));
  expect(serverOf()).toBe('https://second.invalid');
  const saved = `\uFEFF${textOf('https://first.invalid').replaceAll('\n', '\r\n')}`;
  expect(serverOf(fileWith(saved))).toBe('https://first.invalid');
});

it.each([
  ['an empty file', '', /cannot be read \(it is not one\)$/],
  [
    'a damaged file, without quoting it',
    `${textOf('https://a.invalid')}[`,
    /cannot be read \(it is not one\)$/,
  ],
  ['a file with no context', textOf('https://a.invalid').replace(/.*\n/, ''), /has no current-context/],
  ['a server without HTTPS', textOf('http://a.invalid'), /only to one with https/],
])('refuses %s', (_, text, message) => expect(() => serverOf(fileWith(text))).toThrow(message));

it('does not look elsewhere when the file is missing', () => {
  vi.stubEnv('KUBECONFIG', fileWith(textOf('https://second.invalid')));
  expect(() => serverOf(join(scratch(), 'none'))).toThrow(/none cannot be read \(ENOENT\)/);
});
