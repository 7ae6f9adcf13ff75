import { existsSync } from 'node:fs';
import type { KubeConfig } from '@kubernetes/client-node';
import { codeOf, CremaError } from '../../base/errors.js';

const POD_TOKEN = '/var/run/secrets/kubernetes.io/serviceaccount/token';

/**
 * Only what the site has named. The client's own search is not used: it would take an administrator's ~/.kube/config,
 * and in the end whatever listens on localhost:8080.
 */
export function loadCredentials(config: KubeConfig, kubeconfig: string | undefined): void {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST, KUBERNETES_SERVICE_PORT } = process.env;
  const file = kubeconfig ?? (KUBECONFIG || undefined);
  const refusal = (why: string) => new CremaError('unavailable', why);
  if (file !== undefined) {
    try {
      config.loadFromFile(file);
    } catch (error) {
      // The parser's message would quote the file, and so perhaps a token.
      throw refusal(`the kubeconfig ${file} cannot be read (${codeOf(error) ?? 'it is not one'})`);
    }
  } else if (KUBERNETES_SERVICE_HOST && KUBERNETES_SERVICE_PORT && existsSync(POD_TOKEN)) {
    config.loadFromCluster();
  } else {
    throw refusal(
      'the CE has no credentials for Kubernetes; set lrms.kubeconfig or KUBECONFIG, or run it in a pod that has a service account',
    );
  }

  const source = file === undefined ? "the pod's environment" : `the kubeconfig ${file}`;
  const server = config.getCurrentCluster()?.server;
  if (server === undefined) throw refusal(`${source} has no current-context that names a cluster`);
  if (!server.startsWith('https://'))
    throw refusal(`${source} names the server ${server}; jobs' secrets travel only to one with https://`);
}
