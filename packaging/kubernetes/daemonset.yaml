# SPDX-License-Identifier: GPL-2.0-only
# Build the image with the Containerfile, and name your own copy of it under "image".
apiVersion: v1
kind: Namespace
metadata:
  name: slowpath
  labels:
    # The baseline standard allows neither hostPID, hostPath nor these capabilities.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: slowpath
  namespace: slowpath
  labels:
    app.kubernetes.io/name: slowpath
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: slowpath
  template:
    metadata:
      labels:
        app.kubernetes.io/name: slowpath
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9473"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Records give the host's process ids.
      hostPID: true
      nodeSelector:
        kubernetes.io/os: linux
        kubernetes.io/arch: amd64
      tolerations:
        - operator: Exists
          effect: NoSchedule
      containers:
        - name: slowpath
          image: slowpath:0.1.0
          args: ["serve", "--listen", ":9473", "--flight-dir", "/var/lib/slowpath/flight"]
          ports:
            - name: metrics
              containerPort: 9473
          startupProbe:
            httpGet: &health {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: *health
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            # Kubernetes sets no ambient capabilities, so any other user would lose these at exec.
            runAsUser: 0
            capabilities:
              drop: ["ALL"]
              add: ["BPF", "PERFMON"]
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: state
              mountPath: /var/lib/slowpath
            - name: names
              mountPath: /var/log/containers
              readOnly: true
      volumes:
        # On the node, so that flight recordings outlive the pod.
        - name: state
          hostPath:
            path: /var/lib/slowpath-pod
            type: DirectoryOrCreate
        # The kubelet's links, whose names give each container's namespace, pod and name. The logs
        # that they point to are not mounted.
        - name: names
          hostPath:
            path: /var/log/containers
            type: DirectoryOrCreate
