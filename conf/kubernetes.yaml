# A CE in front of Kubernetes. Apply kubernetes/rbac.yaml, then check with: crema doctor -c kubernetes.yaml --test-job
site: { name: MY-SITE, hostname: ce.example.org } # pods must reach this name
stateDir: /var/lib/crema
https: { listen: '0.0.0.0:8443', cert: /etc/grid-security/hostcert.pem, key: /etc/grid-security/hostkey.pem }
ldap: { listen: '0.0.0.0:2170' }
trust: { certificates: /etc/grid-security/certificates, vomsdir: /etc/grid-security/vomsdir }
users: { gridMapfile: /etc/grid-security/grid-mapfile }

lrms:
  type: kubernetes
  kubeconfig: /etc/crema/kubeconfig # leave it out if the CE runs in a pod, as the service account crema
  namespace: crema-jobs
  image: buildpack-deps:bookworm-curl # for jobs that name none
  # Kubernetes has no queues, so each is a set of nodes. Without this key there is one, `default`, with all of them.
  # queueLabels: { gpu: { nvidia.com/gpu.present: 'true' }, any: {} }
  # Fields of every pod.
  # directives: ['priorityClassName: grid', 'runtimeClassName: nvidia']
  # The claims in which the sources of containers' mounts lie.
  # volumeClaims: { /data/reference: reference-data }

# A pod has no limit of time or memory unless it is given one.
# queues: [{ name: gpu, defaults: { wallSeconds: 86400, cpusPerGpu: 4, memoryMiBPerGpu: 16000 } }]

# APEL refuses records that have no benchmark.
# accounting: { benchmark: { type: HEPscore23, value: 15.5 } }
