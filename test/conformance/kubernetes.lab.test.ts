import { kubernetesLab, kubernetesNeeds, useKubernetes } from '../support/kubernetes.js';
import { describeWith } from '../support/needs.js';
import { conformance } from './suite.js';

describeWith(kubernetesNeeds, "Kubernetes' real control plane, with a stand-in kubelet", () =>
  conformance(kubernetesLab(useKubernetes())),
);
