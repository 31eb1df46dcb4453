why: >-
  kube-apiserver 1.34 refuses a namespace's admin the creation of a CustomResourceDefinition, because `admin` lacks that
  right. With `--as`, the write is refused, or a warning says that it was not judged.
args: [check, chart.yaml, --held, held.yaml, --as, 'system:serviceaccount:ci:deployer', -n, shop, --strict]
exit: [1]
shows:
- [^(error|warning), '(?i)CustomResourceDefinition']
