apiVersion: v1
kind: Pod
spec:
  containers:
  - name: etcd
    image: etcd:3.5.9-0
    env:
    - {name: MIN, value: TLS1.2}
    command: [sh, -c]
    args:
    - |
      cat >/tmp/note <<-'END' # it's kept
      END
      exec "$0" --name=${HOST:-`hostname`} \
        "--tls-min-version=$(MIN)" "$@" 2>&1
    - etcd
    - --cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256
