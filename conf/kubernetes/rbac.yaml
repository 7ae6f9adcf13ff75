# All that a CE needs in a cluster: kubectl apply -f rbac.yaml
# Its account is in a namespace of its own, since whoever can make Jobs in a namespace can use all that is in it.
apiVersion: v1
kind: Namespace
metadata: { name: crema }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: crema, namespace: crema }
---
apiVersion: v1
kind: Namespace
metadata:
  name: crema-jobs
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: crema, namespace: crema-jobs }
rules:
  - { apiGroups: [batch], resources: [jobs], verbs: [create, get, list, patch] }
  # A pod is patched to suspend and resume it.
  - { apiGroups: [''], resources: [pods], verbs: [list, patch] }
  # One for each Job, which Kubernetes deletes with it. The CE reads none.
  - { apiGroups: [''], resources: [secrets], verbs: [create] }
  # Why a Job has no pod, and how much a job can have.
  - { apiGroups: [''], resources: [events, resourcequotas], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: crema, namespace: crema-jobs }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: crema }
subjects: [{ kind: ServiceAccount, name: crema, namespace: crema }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: crema }
rules:
  - { apiGroups: [''], resources: [nodes], verbs: [list] }
  # This shows the CE every pod's spec. Without it, what other namespaces hold is published as free.
  - { apiGroups: [''], resources: [pods], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: crema }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: crema }
subjects: [{ kind: ServiceAccount, name: crema, namespace: crema }]
